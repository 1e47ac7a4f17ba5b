#include "array/creation.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "array/elementwise.h"
#include "array/evaluation/deferral.h"
#include "array/placement.h"
#include "array/tracing/dry_run.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "device/allocator.h"

namespace plait {
namespace {

/// From this size, zeros come from the system as untouched pages, which a sparse use never pays
/// for. Below it, it is better that they fuse, or fill a cached block.
constexpr int64_t fresh_pages_bytes = int64_t{32} << 20;

/// No machine has this much memory.
constexpr int64_t impossible_bytes = int64_t{1} << 47;

Layout new_layout(const Dims& shape, DType dtype, Order order) {
  if (order != Order::c && order != Order::fortran) {
    throw ValueError("only 'C' or 'F' order is permitted");
  }
  check_allocation(shape, dtype);
  return order == Order::c ? c_layout(shape, itemsize(dtype))
                           : fortran_layout(shape, itemsize(dtype));
}

Layout new_layout(const Array& like, DType dtype, const LikeOptions& options) {
  const Dims& shape = options.shape ? *options.shape : like.shape();
  check_allocation(shape, dtype);
  if (!options.shape) return layout_like(like, dtype, options.order);

  const int64_t width = itemsize(like.dtype());
  const bool c = is_c_contiguous(like.layout(), width);
  const bool fortran = !c && is_fortran_contiguous(like.layout(), width);
  Order order = options.order;
  if (order == Order::keep && shape.size() != like.ndim()) order = Order::c;
  if (order == Order::keep && !c && !fortran) {
    return packed_layout(shape, itemsize(dtype), stride_order(like.layout()));
  }
  if (order == Order::keep || order == Order::any) order = fortran ? Order::fortran : Order::c;
  return new_layout(shape, dtype, order);
}

/// A copy of `source`, broadcast and cast, in a packed `layout`.
Array spread(Array source, Layout layout, DType dtype) {
  Device* const device = default_device();
  if (source.device() != device) {
    source = astype(source, dtype);
    if (source.size() > 1) source = to_device(source, device);
  }
  const Array broadcast = source.view(spread_over(source.layout(), layout.shape));
  if (source.device() != device) return copy_to(device, broadcast, std::move(layout));
  const Array packed = astype(transpose(broadcast, stride_order(layout)), dtype, Order::c);
  return packed.view(std::move(layout));
}

/// Fills `bytes` at `target` with an element. Doubling lets `memcpy` use the machine's widest
/// moves.
void repeat(const std::byte* element, int64_t width, std::byte* target, int64_t bytes) {
  std::memcpy(target, element, width);
  for (int64_t done = width; done < bytes; done *= 2) {
    std::memcpy(target + done, target, std::min(done, bytes - done));
  }
}

Array filled(Layout layout, DType dtype, Operand fill) {
  if (fill.is_array()) return spread(fill.array(), std::move(layout), dtype);

  if (is_spared(layout, dtype)) return uninitialized(std::move(layout), dtype);

  // An int must fit, but a float or a complex number is cast as an array of them would be.
  const Number& number = fill.number();
  const bool narrows = is_inexact(number.kind()) && kind_of(dtype) < kind_of(number.kind());
  const int64_t count = layout.size();
  if (narrows || count > small_size || default_device() != nullptr) {
    return spread(number.to_array(narrows ? number.kind() : dtype), std::move(layout), dtype);
  }

  alignas(max_itemsize) std::array<std::byte, max_itemsize> element;
  number.store(element.data(), dtype);
  Array result = Array::allocated(std::move(layout), dtype);
  if (count > 0) repeat(element.data(), itemsize(dtype), result.data(), count * itemsize(dtype));
  return result;
}

Array zeroed(Layout&& layout, DType dtype) {
  if (is_spared(layout, dtype)) return uninitialized(std::move(layout), dtype);
  if (default_device() != nullptr) return filled(std::move(layout), dtype, Number(0));
  const int64_t count = layout.size();
  const int64_t bytes = count * itemsize(dtype);
  if (bytes >= fresh_pages_bytes) {
    return Array(Value{Node::computed(allocate_zeroed(bytes)), std::move(layout), dtype});
  }
  if (count > small_size) return filled(std::move(layout), dtype, Number(0));
  Array result = Array::allocated(std::move(layout), dtype);
  std::fill_n(result.data(), bytes, std::byte{0});
  return result;
}

}  // namespace

void check_allocation(const Dims& shape, DType dtype) {
  check_shape(shape, itemsize(dtype));
  const int64_t bytes = element_count(shape) * itemsize(dtype);
  if (bytes >= impossible_bytes) {
    throw MemoryError("unable to allocate ", describe_bytes(static_cast<double>(bytes)),
                      " for an array with shape ", shape, " and data type ", dtype);
  }
}

Array uninitialized(Layout layout, DType dtype) {
  if (is_spared(layout, dtype)) {
    return BoundedDryRun::current()->hollow({layout.size()}, dtype).view(std::move(layout));
  }
  Device* const device = default_device();
  if (device == nullptr) return Array::allocated(std::move(layout), dtype);
  check_dtype(*device, dtype);
  return Array(
      Value{allocate_node(layout.size() * itemsize(dtype), device), std::move(layout), dtype});
}

Array empty(const Dims& shape, DType dtype, Order order) {
  return uninitialized(new_layout(shape, dtype, order), dtype);
}

Array zeros(const Dims& shape, DType dtype, Order order) {
  return zeroed(new_layout(shape, dtype, order), dtype);
}

Array full(const Dims& shape, Operand fill, std::optional<DType> dtype, Order order) {
  if (!dtype) dtype = fill.is_array() ? fill.array().dtype() : fill.number().default_dtype();
  return filled(new_layout(shape, *dtype, order), *dtype, fill);
}

Array empty_like(const Array& like, const LikeOptions& options) {
  const DType dtype = options.dtype.value_or(like.dtype());
  return uninitialized(new_layout(like, dtype, options), dtype);
}

Array zeros_like(const Array& like, const LikeOptions& options) {
  const DType dtype = options.dtype.value_or(like.dtype());
  return zeroed(new_layout(like, dtype, options), dtype);
}

Array full_like(const Array& like, Operand fill, const LikeOptions& options) {
  const DType dtype = options.dtype.value_or(like.dtype());
  return filled(new_layout(like, dtype, options), dtype, fill);
}

Array eye(int64_t rows, int64_t columns, int64_t diagonal, DType dtype, Order order) {
  Array result = zeros({rows, columns}, dtype, order);
  if (diagonal >= columns || diagonal <= -rows || result.size() == 0) return result;
  const int64_t row = std::max<int64_t>(-diagonal, 0);
  const int64_t column = std::max<int64_t>(diagonal, 0);
  const Dims& strides = result.strides();
  Layout ones{{std::min(rows - row, columns - column)},
              {strides[0] + strides[1]},
              row * strides[0] + column * strides[1]};
  assign(result.view(std::move(ones)), Number(1));
  return result;
}

}  // namespace plait

#include "array/indexing/selection.h"

#include <algorithm>
#include <array>
#include <vector>

#include "array/elementwise.h"
#include "array/evaluation/action.h"
#include "array/evaluation/booking.h"
#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/launch.h"
#include "array/evaluation/profile.h"
#include "array/evaluation/readers.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/reduction.h"
#include "array/write.h"
#include "backend/cpu/opaque.h"
#include "backend/cpu/selection.h"
#include "base/error.h"
#include "base/host.h"

namespace plait {
namespace {

Array spread(int64_t number, const Dims& shape) {
  return Number(number).to_array(DType::int64).view({shape, Dims(shape.size())});
}

/// Takes one step towards writing a computed array's memory, and says whether that can now begin.
/// A step may let other threads in, so nothing that was checked before it still holds.
bool clear_the_way(const Array& target) {
  Storage& storage = target.storage();
  if (storage.is_ready_to_write()) return true;
  if (storage.is_being_written()) {
    wait_until([&] { return !storage.is_being_written(); });
    return false;
  }
  if (wait_for_users(*storage.node())) return false;
  const Readers readers =
      find_readers(storage, {storage.node()->data(), target.layout(), itemsize(target.dtype())});
  if (readers.empty()) return true;
  if (readers.immovable || readers.bytes > storage.node()->bytes()) {
    relocate(storage);
  } else {
    evaluate(readers.nodes);
  }
  return false;
}

cpu::Elements elements_of(const Array& array) {
  return {array.storage().node()->data(), array.layout(), array.dtype()};
}

/// Whether a kernel can run on these at once, for less than it takes to describe it as a node.
bool is_quick(const Array& positions) {
  return positions.size() <= small_size && positions.is_at_hand() && !Profile::is_active();
}

}  // namespace

Array gather(const Array& array, const Array& positions, int axis) {
  Layout layout = c_layout(positions.shape(), itemsize(array.dtype()));
  if (!is_quick(positions) || !array.is_at_hand()) {
    return primitive(op<"gather">(), {array, positions}, array.dtype(), std::move(layout),
                     axis_bit(axis));
  }
  Array result = Array::allocated(std::move(layout), array.dtype());
  cpu::gather(elements_of(result), elements_of(array), elements_of(positions), axis);
  return result;
}

Array scatter_by(const Op& operation, const Array& array, const Array& positions,
                 const Array& values, int axis) {
  // Keeping the layout of a packed array lets the result take over its memory.
  const std::array<const Layout*, 1> like{&array.layout()};
  Layout layout = packed_layout(array.shape(), itemsize(array.dtype()), agreed_order(like));
  return primitive(operation, {array, positions, values}, array.dtype(), std::move(layout),
                   axis_bit(axis));
}

Array scatter(const Array& array, const Array& positions, const Array& values, int axis) {
  return scatter_by(op<"scatter">(), array, positions, values, axis);
}

Array scatter_add(const Array& array, const Array& positions, const Array& values, int axis) {
  return scatter_by(op<"scatter_add">(), array, positions, values, axis);
}

void prepare_to_write(const Array& target, std::span<const Array> inputs) {
  do {
    while (!target.is_computed() || !std::ranges::all_of(inputs, &Array::is_computed)) {
      std::vector<Array> all(inputs.begin(), inputs.end());
      all.push_back(target);
      evaluate(all);
    }
  } while (!clear_the_way(target));
}

void scatter_in_place(const Op& operation, const Array& target, const Array& positions,
                      const Array& values, int axis) {
  Device* const device = target.device();
  if (device != nullptr && !accelerator(*device).can_run(operation, target.dtype())) {
    return assign(target, scatter_by(operation, target, positions, values, axis));
  }
  const std::array inputs{to_device(positions, device), to_device(values, device)};
  prepare_to_write(target, inputs);

  // These references tell other threads that the inputs are being read.
  const std::array held{inputs[0].value(), inputs[1].value()};
  Action action{.buffers = {}, .op = &operation, .axes = axis_bit(axis), .device = device};
  SmallVector<Address, 4> addresses;
  for (const Array* operand : {&target, &target, &inputs[0], &inputs[1]}) {
    action.operands.push_back({operand->layout(), operand->dtype()});
    addresses.push_back(address_of(*operand->storage().node()));
  }
  const double start = Profile::is_active() ? Profile::now() : 0;
  {
    const WriteInFlight in_flight(target.storage());
    run_detached(estimate_microseconds(action, addresses), [&] { run(action, addresses); });
  }
  if (start == 0) return;
  const int64_t bytes = values.size() * itemsize(values.dtype());
  Profile::record({.name = std::string(operation.name),
                   .shape = values.shape(),
                   .bytes_read = bytes + distinct_size(positions.layout()) * itemsize(DType::int64),
                   .bytes_written = bytes,
                   .start = start});
}

Bounds bounds_of(const Array& integers) {
  const std::array ends{min(integers), max(integers)};
  evaluate(ends);
  const auto read = [](const Array& end) {
    return *reinterpret_cast<const int64_t*>(to_device(end, nullptr).data());
  };
  return {read(ends[0]), read(ends[1])};
}

Array check_positions(const Array& indices, int64_t extent, int axis) {
  constexpr DType dtype = DType::int64;
  if (is_inexact(indices.dtype())) {
    throw IndexError("arrays used as indices must be of integer type, not ", indices.dtype());
  }
  if (indices.dtype() != dtype) return check_positions(astype(indices, dtype), extent, axis);
  const Dims& shape = indices.shape();
  Layout layout = c_layout(shape, itemsize(dtype));
  if (is_quick(indices)) {
    Array result = Array::allocated(std::move(layout), dtype);
    cpu::check_positions(elements_of(result), elements_of(indices), extent, axis);
    return result;
  }
  if (indices.size() > small_size && indices.is_at_hand() && !indices.storage().is_shared()) {
    // Most indices are positions already, and then their copy shares their memory.
    Array positions = copy(indices, Order::c);
    const Bounds bounds = bounds_of(positions);
    if (bounds.least >= 0 && bounds.greatest < extent) return positions;
  }
  const std::array inputs{indices, spread(extent, shape), spread(axis, shape)};
  return primitive(op<"check_positions">(), inputs, dtype, std::move(layout));
}

}  // namespace plait

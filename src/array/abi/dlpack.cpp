#include "array/abi/dlpack.h"

#include <array>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/sharing.h"
#include "base/host.h"

namespace plait {
namespace {

constexpr int bits_per_byte = 8;

/// DLPack's code for each `Kind`.
constexpr std::array<uint8_t, 5> type_codes{PLAIT_DL_BOOL, PLAIT_DL_UINT, PLAIT_DL_INT,
                                            PLAIT_DL_FLOAT, PLAIT_DL_COMPLEX};

/// A stride that is never taken need not be a whole number of elements.
Dims strides_in_elements(const Array& array) {
  const int64_t size = itemsize(array.dtype());
  Dims strides;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (array.strides()[axis] % size != 0 && array.shape()[axis] > 1 && array.size() > 0) {
      throw ExchangeError("DLPack counts strides in elements, and ", array.strides(),
                          " are not multiples of ", size, " bytes");
    }
    strides.push_back(array.strides()[axis] / size);
  }
  return strides;
}

/// What one of plait's tensors points into.
struct Loan {
  Loan(const Array& array, bool is_copy, std::optional<StreamNumber> stream)
      : shape(array.shape()), strides(strides_in_elements(array)), exported(array) {
    if (!array.is_writable()) tensor.flags |= PLAIT_DL_READ_ONLY;
    if (is_copy) tensor.flags |= PLAIT_DL_IS_COPIED;
    tensor.dl_tensor = {.data = nullptr,
                        .device = {},
                        .ndim = array.ndim(),
                        .dtype = to_dlpack(array.dtype()),
                        .shape = shape.data(),
                        .strides = strides.data(),
                        .byte_offset = 0};
    hand_over(array, stream, tensor.dl_tensor);
  }

  ~Loan() { take_back(exported.array()); }

  static Loan* of(const PlaitDLManagedTensorVersioned& tensor) {
    return static_cast<Loan*>(tensor.manager_ctx);
  }

  /// During shutdown the loan is left open, as the memory is about to go with the process.
  static void end(PlaitDLManagedTensorVersioned* tensor) {
    with_engine_lock([tensor] { delete of(*tensor); });
  }

  Dims shape;
  Dims strides;
  Export exported;
  PlaitDLManagedTensorVersioned tensor{
      {PLAIT_DL_MAJOR_VERSION, PLAIT_DL_MINOR_VERSION}, this, end, 0, {}};
};

class TensorBuffer final : public Buffer {
 public:
  TensorBuffer(std::byte* data, int64_t size, ManagedTensor tensor)
      : Buffer(data, size), tensor_(std::move(tensor)) {}

  bool is_visible_outside() const override { return true; }

 private:
  void destroy() noexcept override { delete this; }

  ManagedTensor tensor_;
};

Ref<Buffer> hold_in_buffer(std::byte* data, int64_t size, ManagedTensor tensor) {
  return make_ref<TensorBuffer>(data, size, std::move(tensor));
}

HoldTensor hold_tensor = hold_in_buffer;

Device* home_of(PlaitDLDevice device) {
  switch (device.device_type) {
    case PLAIT_DL_CPU:
    case PLAIT_DL_CUDA_HOST:
    case PLAIT_DL_ROCM_HOST: return nullptr;
    case PLAIT_DL_CUDA:
    case PLAIT_DL_CUDA_MANAGED: return card_for(device);
    default:
      throw ExchangeError("plait cannot reach another library's tensor on DLPack device (",
                          device.device_type, ", ", device.device_id, ")");
  }
}

DType element_type(const PlaitDLTensor& tensor) {
  if (const std::optional<DType> dtype = from_dlpack(tensor.dtype)) return *dtype;
  throw ExchangeError("plait has no dtype for DLPack's type code ", int{tensor.dtype.code},
                      " with ", int{tensor.dtype.bits}, " bits and ", int{tensor.dtype.lanes},
                      " lanes");
}

Layout layout_of(const PlaitDLTensor& tensor, DType dtype) {
  if (tensor.ndim < 0 || tensor.ndim > max_ndim) {
    throw ExchangeError("a tensor must have 0 to ", max_ndim, " axes, not ", tensor.ndim);
  }
  Dims shape;
  for (int axis = 0; axis < tensor.ndim; ++axis) shape.push_back(tensor.shape[axis]);
  check_shape(shape, itemsize(dtype));
  Layout layout = c_layout(shape, itemsize(dtype));
  if (tensor.strides == nullptr) return layout;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    layout.strides[axis] = tensor.strides[axis] * itemsize(dtype);
  }
  return layout;
}

}  // namespace

PlaitDLDataType to_dlpack(DType dtype) {
  return {type_codes[static_cast<size_t>(kind_of(dtype))],
          static_cast<uint8_t>(itemsize(dtype) * bits_per_byte), 1};
}

std::optional<DType> from_dlpack(PlaitDLDataType dtype) {
  for (int index = 0; index < dtype_count && dtype.lanes == 1; ++index) {
    const PlaitDLDataType candidate = to_dlpack(static_cast<DType>(index));
    if (candidate.code == dtype.code && candidate.bits == dtype.bits) {
      return static_cast<DType>(index);
    }
  }
  return std::nullopt;
}

ManagedTensor to_dlpack(const Array& array, CopyMode mode, std::optional<StreamNumber> stream) {
  const bool is_copy = mode == CopyMode::always || array.is_scalar();
  if (is_copy && mode == CopyMode::never) throw ExchangeError("a scalar is lent only as a copy");
  Array lent = is_copy ? copy(array) : array;
  lent.set_scalar(false);
  return ManagedTensor(&(new Loan(lent, is_copy, stream))->tensor);
}

Array from_dlpack(ManagedTensor tensor, StreamNumber stream) {
  if (tensor->version.major != PLAIT_DL_MAJOR_VERSION) {
    throw ExchangeError("plait reads DLPack ", int{PLAIT_DL_MAJOR_VERSION}, ".x, not ",
                        tensor->version.major, ".", tensor->version.minor);
  }
  if (tensor->deleter == Loan::end) return Loan::of(*tensor)->exported.array();

  const PlaitDLTensor& source = tensor->dl_tensor;
  Device* const card = home_of(source.device);
  const DType dtype = element_type(source);
  Layout layout = layout_of(source, dtype);
  const bool writable = (tensor->flags & PLAIT_DL_READ_ONLY) == 0;
  if (layout.size() == 0) {
    const OnDevice there(card);
    Array nothing = empty(layout.shape, dtype);
    nothing.set_writable(writable);
    return nothing;
  }
  if (source.data == nullptr) {
    throw ExchangeError("a tensor of shape ", layout.shape, " has no memory");
  }

  const ByteRange range = byte_range(layout, itemsize(dtype));
  layout.offset = -range.begin;
  std::byte* first = static_cast<std::byte*>(source.data) + source.byte_offset + range.begin;
  Ref<Buffer> memory = hold_tensor(first, range.size(), std::move(tensor));
  if (card == nullptr) return wrap_foreign(std::move(memory), std::move(layout), dtype, writable);
  return take_over(*card, std::move(memory), std::move(layout), dtype, writable, stream);
}

void set_tensor_holder(HoldTensor hold) { hold_tensor = hold; }

}  // namespace plait

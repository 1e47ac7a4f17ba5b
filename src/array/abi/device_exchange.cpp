#include "array/abi/device_exchange.h"

#include <charconv>
#include <exception>
#include <memory>
#include <utility>

#include "array/sharing.h"
#include "backend/discovery.h"
#include "backend/gpu/device_buffer.h"
#include "backend/gpu/gpu.h"

namespace plait {
namespace {

/// DLPack's type for a device that it has no name for.
constexpr int32_t other_device = 12;

/// That of plait's own buffers. CUDA's allocations have more, so rounding down stays within one.
constexpr uintptr_t buffer_alignment = 128;

gpu::Gpu& as_gpu(Device& device) { return static_cast<gpu::Gpu&>(device); }
gpu::Handle handle_of(StreamNumber stream) { return reinterpret_cast<gpu::Handle>(stream); }

}  // namespace

PlaitDLDevice to_dlpack(const Device* device) {
  if (device == nullptr) return {PLAIT_DL_CPU, 0};
  const std::string& name = device->name();
  PlaitDLDevice result{other_device, 0};
  if (name.starts_with("cuda:")) result.device_type = PLAIT_DL_CUDA;
  if (name.starts_with("opencl:")) result.device_type = PLAIT_DL_OPENCL;
  std::from_chars(name.data() + (name.find(':') + 1), name.data() + name.size(), result.device_id);
  return result;
}

bool is_cuda(const Device* device) { return to_dlpack(device).device_type == PLAIT_DL_CUDA; }

Device* card_for(PlaitDLDevice device) {
  const bool is_managed = device.device_type == PLAIT_DL_CUDA_MANAGED;
  if (device.device_type != PLAIT_DL_CUDA && !is_managed) return nullptr;
  try {
    return &device_named(concat("cuda:", device.device_id));
  } catch (const ValueError& error) {
    if (is_managed) return nullptr;
    throw ExchangeError("cannot reach DLPack device (", device.device_type, ", ", device.device_id,
                        "): ", error.what());
  }
}

Device& card_holding(const std::byte* address) {
  first_card();  // Its error says if the driver is missing.
  if (const std::optional<int> ordinal = cuda::ordinal_holding(address)) {
    return *card_for({PLAIT_DL_CUDA, *ordinal});
  }
  throw ExchangeError("the address ", reinterpret_cast<uintptr_t>(address),
                      " is not in the memory of a CUDA device");
}

StreamNumber stream_number(Device& card) {
  return reinterpret_cast<StreamNumber>(as_gpu(card).stream_handle());
}

void hand_over(const Array& array, std::optional<StreamNumber> stream, PlaitDLTensor& tensor) {
  tensor.device = to_dlpack(array.device());
  if (array.device() == nullptr) {
    tensor.data = array.data();
    return;
  }
  if (tensor.device.device_type == other_device) {
    throw ExchangeError("DLPack has no name for ", array.device()->name());
  }
  Buffer& buffer = *array.storage().node()->buffer();
  if (is_cuda(array.device())) {
    tensor.data = buffer.data() + array.layout().offset;
    if (stream) as_gpu(*array.device()).hand_over(buffer, handle_of(*stream));
  } else {
    tensor.data = gpu::device_buffer(buffer).handle();
    tensor.byte_offset = array.layout().offset;
    accelerator(*array.device()).wait_for(buffer);
  }
}

void take_back(const Array& array) noexcept {
  if (!is_cuda(array.device())) return;
  try {
    // The stream that the borrower named may be gone by now, and it may have used others.
    as_gpu(*array.device())
        .take_over(*array.storage().node()->buffer(), handle_of(cuda::every_stream));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed, or this is a forked child. Its next use says so.
  }
}

Array take_over(Device& card, Ref<Buffer> memory, Layout layout, DType dtype, bool writable,
                StreamNumber ready_on) {
  std::byte* const first = memory->data();
  const int64_t size = memory->size();
  // A kernel that met a bad address would end all work on the card.
  card_holding(first);
  card_holding(first + size - 1);

  // An array's offset then tells which vector types a kernel may read it as.
  const auto lead = static_cast<int64_t>(reinterpret_cast<uintptr_t>(first) % buffer_alignment);
  layout.offset += lead;
  Ref<Buffer> buffer = as_gpu(card).borrow(first - lead, lead + size,
                                           std::make_shared<Ref<Buffer>>(std::move(memory)));
  as_gpu(card).take_over(*buffer, handle_of(ready_on));
  return wrap_foreign(std::move(buffer), std::move(layout), dtype, writable);
}

}  // namespace plait

/// A buffer in a GPU's memory. Needs the engine lock.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/gpu/driver.h"
#include "device/buffer.h"

namespace plait::gpu {

class GpuStream;

/// The last work that was queued on some memory: the `number`th piece on `stream`, if any.
struct LastUse {
  std::weak_ptr<GpuStream> stream;  ///< Its device keeps it until its work is done.
  int64_t number = 0;

  bool is_over() const;

  /// As `is_over`, but it doesn't ask the driver, and so may lag.
  bool is_known_to_be_over() const;

  /// Releases the engine lock, and can be interrupted. This object may change or die meanwhile.
  void synchronize() const;
};

/// With CUDA, `data` is the device address.
class DeviceBuffer : public Buffer {
 public:
  Handle handle() const { return handle_; }
  LastUse& last_use() { return last_use_; }

 protected:
  DeviceBuffer(Device& device, Dialect dialect, Handle handle, int64_t size)
      : Buffer(dialect == Dialect::cuda ? static_cast<std::byte*>(handle) : nullptr, size, &device),
        handle_(handle) {}

 private:
  Handle handle_;
  LastUse last_use_;
};

/// For a buffer whose device is a `Gpu`.
inline DeviceBuffer& device_buffer(Buffer& buffer) { return static_cast<DeviceBuffer&>(buffer); }

}  // namespace plait::gpu

#include "device/devices.h"

#include "device/allocator.h"
#include "device/cpu_stream.h"
#include "device/system_block.h"

namespace plait {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice() : Device("cpu") {}

  Memory memory() const override {
    const MemoryUse use = memory_use();
    return {usable_memory(), use.live, use.cached};
  }

 private:
  std::shared_ptr<Stream> make_stream() override { return make_cpu_stream(*this); }
};

}  // namespace

Device& cpu_device() {
  static Device& device = *new CpuDevice;
  return device;
}

Device& current_device() {
  Device* const chosen = thread_selection().device;
  return chosen != nullptr ? *chosen : cpu_device();
}

}  // namespace plait

#include "backend/discovery.h"

#include "base/error.h"
#include "device/devices.h"

namespace plait {
namespace {

std::vector<Device*>& known_devices() {
  static std::vector<Device*> devices{&cpu_device()};
  return devices;
}

}  // namespace

std::vector<Device*> all_devices() { return known_devices(); }

Device& device_named(std::string_view name) {
  for (Device* device : known_devices()) {
    if (device->name() == name) return *device;
  }
  throw ValueError("unknown device '", name, "'");
}

void add_accelerator(Accelerator& accelerator) { known_devices().push_back(&accelerator); }

}  // namespace plait

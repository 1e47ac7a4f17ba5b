#include "backend/discovery.h"

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "backend/cuda/driver.h"
#include "backend/gpu/gpu.h"
#include "backend/opencl/driver.h"
#include "base/error.h"
#include "device/devices.h"

namespace plait {
namespace {

/// The devices of one kind of driver, which is loaded when they are first asked for.
class DeviceKind {
 public:
  using Finder = std::vector<std::unique_ptr<gpu::Driver>> (*)();

  DeviceKind(std::string_view name, Finder find) : name_(name), find_(find) {}

  std::string_view name() const { return name_; }

  /// Only the first call does anything.
  void search() {
    if (find_ == nullptr) return;
    try {
      for (auto& driver : std::exchange(find_, nullptr)()) {
        devices_.push_back(new gpu::Gpu(concat(name_, ":", devices_.size()), std::move(driver)));
      }
    } catch (const Error& error) {
      failure_ = error.what();
    }
  }

  const std::vector<Device*>& devices() const { return devices_; }

  /// Why devices are missing, if that is known.
  const std::string& failure() const { return failure_; }

 private:
  std::string_view name_;
  Finder find_;
  std::vector<Device*> devices_;
  std::string failure_;
};

// Never destroyed, as devices last as long as the process.
auto& kinds = *new std::array{
    DeviceKind("cuda", cuda::find_drivers),
    DeviceKind("opencl", opencl::find_drivers),
};
auto& added = *new std::vector<Device*>;

[[noreturn]] void fail_to_find(std::string_view name, const std::string& reason) {
  std::string names;
  for (const Device* device : all_devices()) {
    names += concat(names.empty() ? "'" : ", '", device->name(), "'");
  }
  throw ValueError("unknown device '", name, "'", reason.empty() ? "" : ": ", reason,
                   "; the devices here are [", names, "]");
}

}  // namespace

std::vector<Device*> all_devices() {
  for (DeviceKind& kind : kinds) kind.search();
  return found_devices();
}

std::vector<Device*> found_devices() {
  std::vector<Device*> devices{&cpu_device()};
  for (const DeviceKind& kind : kinds) {
    devices.insert(devices.end(), kind.devices().begin(), kind.devices().end());
  }
  devices.insert(devices.end(), added.begin(), added.end());
  return devices;
}

Device& device_named(std::string_view name) {
  if (name == cpu_device().name()) return cpu_device();
  for (Device* device : added) {
    if (device->name() == name) return *device;
  }
  for (DeviceKind& kind : kinds) {
    if (kind.name() != name.substr(0, name.find(':'))) continue;
    kind.search();
    for (Device* device : kind.devices()) {
      if (device->name() == name || kind.name() == name) return *device;
    }
    fail_to_find(name, kind.failure());
  }
  fail_to_find(name, "");
}

void add_accelerator(Accelerator& accelerator) { added.push_back(&accelerator); }

}  // namespace plait

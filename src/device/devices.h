/// The devices that this process can use. Needs the engine lock.
#pragma once

#include <vector>

#include "device/device.h"

namespace plait {

Device& cpu_device();

/// The CPU comes first.
std::vector<Device*> all_devices();

/// The one that this thread has chosen, or else the CPU.
Device& current_device();

}  // namespace plait

/// The CPU as a device, and the device that a thread has chosen. Needs the engine lock.
#pragma once

#include "device/device.h"

namespace plait {

Device& cpu_device();

/// The one that this thread has chosen, or else the CPU.
Device& current_device();

}  // namespace plait

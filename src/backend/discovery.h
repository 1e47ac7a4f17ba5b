/// Finds the devices that this process can use. No driver is loaded until a device of its kind is
/// asked for. Needs the engine lock.
#pragma once

#include <string_view>
#include <vector>

#include "backend/accelerator.h"

namespace plait {

/// The CPU comes first. A kind whose driver is missing or broken is left out.
std::vector<Device*> all_devices();

/// Those of them that have been found so far. It loads no driver.
std::vector<Device*> found_devices();

/// `name` is such as "cpu" or "cuda:0". Raises ValueError if there is no such device, and says why.
Device& device_named(std::string_view name);

/// Adds an accelerator that no driver finds. It must last as long as the process.
void add_accelerator(Accelerator& accelerator);

}  // namespace plait

/// Starts OpenCL's platforms, and finds the devices that plait can use.
#pragma once

#include <vector>

#include "backend/opencl/declarations.h"

namespace plait::opencl {

struct FoundDevice {
  cl::Platform platform;
  cl::Device device;
};

/// GPUs come first. Raises RuntimeError, and says why, if there is none.
std::vector<FoundDevice> find_devices();

}  // namespace plait::opencl

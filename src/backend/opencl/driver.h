/// OpenCL's devices.
#pragma once

#include <memory>
#include <vector>

#include "backend/gpu/driver.h"

namespace plait::opencl {

/// One for each device of each platform that has OpenCL 1.2 and a compiler, with GPUs first. Raises
/// RuntimeError, and says why, if there is none.
std::vector<std::unique_ptr<gpu::Driver>> find_drivers();

}  // namespace plait::opencl

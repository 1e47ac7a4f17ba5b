/// OpenCL programs, from source and from binaries.
#pragma once

#include <memory>
#include <string>

#include "backend/gpu/driver.h"
#include "backend/opencl/api.h"

namespace plait::opencl {

/// Raises CompileError, with the log.
gpu::Compiled compile_program(cl::Context context, cl::Device device, const std::string& source,
                              const std::string& options);

std::unique_ptr<gpu::Module> load_program(cl::Context context, cl::Device device,
                                          const std::string& binary, const std::string& options);

/// For a kernel of one of those.
cl::Kernel handle_of(const gpu::Kernel& kernel);

}  // namespace plait::opencl

/// Finds the kernels of a GPU's program, and the real types of their parameters.
///
/// A mangled symbol has the types in it. Otherwise they are read from the source, and if a typedef,
/// a macro or a condition could mislead that, the compiler is asked, in a build of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/gpu/gpu.h"
#include "kernel/prototype.h"

namespace plait::kernel {

struct GpuSource {
  std::string text;
  std::vector<std::string> options;
};

struct GpuFinding {
  const gpu::Kernel* kernel;

  /// Nothing if it can't be told. It leaves out OpenCL's `__local` pointers.
  std::optional<Prototype> prototype = {};

  /// Where those are among all the parameters, in order.
  std::vector<size_t> shared = {};
};

/// `name` may be such as "linear::axpy<float>". Raises ValueError if there is no such kernel, or
/// more than one. `source` is nothing for a prebuilt program.
GpuFinding find_kernel(gpu::Gpu& gpu, gpu::Program& program, const std::optional<GpuSource>& source,
                       const std::string& name);

}  // namespace plait::kernel

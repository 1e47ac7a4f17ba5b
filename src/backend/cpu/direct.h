/// Runs one operation on the calling thread, with no loop program: the path for small work.
#pragma once

#include <cstddef>
#include <span>

#include "backend/cpu/kernels.h"
#include "base/layout.h"

namespace plait::cpu {

/// Elements in memory, with a stride for each axis of some shape.
struct Strided {
  std::byte* data;
  const int64_t* strides;
};

/// Runs `kernel` over `shape`, taking the axes in `order`, slowest first. Along the last of them
/// that is longer than 1, the operands' strides must be ones that the kernel accepts.
void run_kernel(Kernel kernel, const Dims& shape, const Dims& order,
                std::span<const Strided> operands);

/// Copies between layouts of one shape that don't overlap.
void copy_elements(DType dtype, std::byte* to_base, const Layout& to, const std::byte* from_base,
                   const Layout& from);

}  // namespace plait::cpu

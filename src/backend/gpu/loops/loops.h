/// Runs the planner's loops on a GPU, as kernels that are generated for them.
#pragma once

#include <span>

#include "backend/gpu/gpu.h"
#include "plan/loop.h"

namespace plait::gpu {

/// As `Accelerator::run`.
void run_loop(Gpu& gpu, const plan::Loop& loop, std::span<const Address> buffers);

}  // namespace plait::gpu

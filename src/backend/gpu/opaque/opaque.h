/// Runs the table's opaque operations on a GPU. Sizes and strides are arguments of their kernels,
/// so a new shape compiles nothing.
#pragma once

#include <span>

#include "backend/gpu/gpu.h"

namespace plait::gpu {

/// Whether `run_opaque` takes an operation whose first input has this type.
bool has_opaque_kernel(const Op& op, DType dtype);

/// Queues what `cpu::run_opaque` would do, on operands with any strides and alignment.
/// `check_positions` waits for its answer.
void run_opaque(Gpu& gpu, const Op& op, AxisMask axes, Accelerator::Elements result,
                std::span<const Accelerator::Elements> inputs);

}  // namespace plait::gpu

/// Runs the table's opaque operations on a GPU. Sizes and strides are arguments of their kernels,
/// so a new shape compiles nothing.
#pragma once

#include <functional>
#include <span>

#include "backend/gpu/gpu.h"
#include "backend/gpu/opaque/operand.h"

namespace plait::gpu {

/// Whether `run_opaque` takes an operation whose first input has this type.
bool has_opaque_kernel(const Op& op, DType dtype);

/// Queues what `cpu::run_opaque` would do, on operands with any strides and alignment.
/// `check_positions` waits for its answer.
void run_opaque(Gpu& gpu, const Op& op, AxisMask axes, Accelerator::Elements result,
                std::span<const Accelerator::Elements> inputs);

/// Queues an operation that is not in the table. Its operands are aligned.
using OwnKernel = std::function<void(Gpu&, const Operand& result, std::span<const Operand> inputs)>;

/// `op` must last as long as the process. Needs the engine lock.
void attach_kernel(const Op& op, OwnKernel kernel);

}  // namespace plait::gpu

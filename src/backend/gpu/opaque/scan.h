/// Running sums and products. A line that one thread takes whole gets the CPU's bits, as any
/// product of floats does. Other long lines go in chunks, which depend on the shape alone.
#pragma once

#include "backend/gpu/opaque/operand.h"

namespace plait::gpu {

/// `combine` is `add` or `multiply`. The operands are not empty.
void scan(Gpu& gpu, const Op& combine, const Operand& result, const Operand& terms, int axis);

}  // namespace plait::gpu

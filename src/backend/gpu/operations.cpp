// The members of `Gpu` that hand the engine's operations to the code generators.
#include "backend/gpu/elements/elements.h"
#include "backend/gpu/gpu.h"
#include "backend/gpu/gpu_stream.h"
#include "backend/gpu/loops/loops.h"
#include "backend/gpu/opaque/opaque.h"

namespace plait::gpu {

bool Gpu::can_run(const Op& op, DType dtype) const {
  if (!has(dtype)) return false;
  if (op.family == Family::opaque) return has_opaque_kernel(op, dtype);
  return op.is_listed() || has_expression(op, dtype, dtype);
}

void Gpu::run(const plan::Loop& loop, std::span<const Address> buffers) {
  stream()->keep_pace();
  run_loop(*this, loop, buffers);
}

void Gpu::run_opaque(const Op& op, AxisMask axes, Elements result,
                     std::span<const Elements> inputs) {
  stream()->keep_pace();
  gpu::run_opaque(*this, op, axes, result, inputs);
}

}  // namespace plait::gpu

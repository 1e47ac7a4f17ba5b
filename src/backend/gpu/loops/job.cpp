#include "backend/gpu/loops/job.h"

#include <algorithm>

#include "backend/gpu/elements/elements.h"

namespace plait::gpu {

using plan::Loop;
using plan::Step;

bool is_late_store(const Loop& loop, const Step& step) {
  return loop.reduced != 0 && step.kind == Step::Kind::store &&
         (loop.accesses[step.access].fixed_axes() & loop.reduced) == loop.reduced;
}

DType accumulator_of(const Loop& loop, const Step& reduce) {
  return ElementSource::accumulator_of(*reduce.op, loop.steps[reduce.inputs[0]].dtype);
}

int64_t accumulator_bytes(const Loop& loop) {
  int64_t most = 0;
  for (const Step& step : loop.steps) {
    if (step.kind != Step::Kind::reduce) continue;
    // A float16 is computed as a float, and a position is padded to its key's alignment.
    const int64_t value = std::max(itemsize(accumulator_of(loop, step)), itemsize(DType::float32));
    const int64_t with_position = 2 * std::max(value, itemsize(DType::int64));
    most = std::max(most, finds_position(step) ? with_position : value);
  }
  return most;
}

Address Job::address_of(const Step& step) const {
  const plan::Access& access = loop.accesses[step.access];
  return buffers[access.buffer] + access.offset;
}

AxisMask Job::moving_axes(const Step& step) const {
  if (step.access < 0 || is_constant(step)) return 0;
  const Dims& strides = loop.accesses[step.access].strides;
  AxisMask axes = 0;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0 && loop.shape[axis] > 1) axes |= axis_bit(axis);
  }
  return axes;
}

int64_t Job::alignment(const Step& step, AxisMask axes) const {
  const Address address = address_of(step);
  int64_t bits = vector_bytes | step.picked.stride |
                 (reinterpret_cast<intptr_t>(address.buffer->data()) + address.offset);
  const Dims& strides = loop.accesses[step.access].strides;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (has_axis(axes, axis)) bits |= strides[axis];
  }
  return bits & -bits;
}

bool Job::moves_packs(const Step& step, int width) const {
  if (width == 1 || !moves_elements(step) || is_constant(step)) return false;
  const int64_t size = itemsize(step.dtype);
  return loop.accesses[step.access].strides.back() == size &&
         alignment(step, moving_axes(step) & ~axis_bit(last_axis())) >=
             std::min(width * size, vector_bytes);
}

}  // namespace plait::gpu

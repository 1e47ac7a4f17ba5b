#include "backend/gpu/opaque/operand.h"

#include <utility>

namespace plait::gpu {

Operand Operand::of(Accelerator::Elements elements) {
  Operand operand{Ref(elements.base.buffer), elements.layout, elements.dtype};
  operand.layout.offset += elements.base.offset;
  return operand;
}

Operand Operand::allocated(Gpu& gpu, Layout layout, DType dtype) {
  return {gpu.allocate(layout.size() * itemsize(dtype)), std::move(layout), dtype};
}

Operand Operand::counter(const Dims& shape, int axis, int64_t step) {
  Operand numbers{{}, {shape, Dims(shape.size())}};
  numbers.layout.strides[axis] = step;
  return numbers;
}

Operand Operand::with_axis(int axis, int64_t extent, int64_t stride, int64_t first) const {
  Operand changed = *this;
  changed.layout.shape[axis] = extent;
  changed.layout.offset += first * std::exchange(changed.layout.strides[axis], stride);
  return changed;
}

Operand Operand::with_new_axis(int place, int64_t extent, int64_t stride) const {
  Operand changed = *this;
  changed.layout.shape.insert(place, extent);
  changed.layout.strides.insert(place, stride);
  return changed;
}

Operand Operand::broadcast_to(const Dims& shape) const {
  return {buffer, broadcast_layout(layout, shape), dtype};
}

bool Operand::is_aligned() const {
  if (!buffer) return true;
  uint64_t bits = reinterpret_cast<uintptr_t>(buffer->data()) + layout.offset;
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (extent(axis) > 1) bits |= stride(axis);
  }
  return bits % itemsize(dtype) == 0;
}

Operand allocated_like(Gpu& gpu, const Operand& like, DType dtype) {
  return Operand::allocated(gpu, c_layout(like.shape(), itemsize(dtype)), dtype);
}

}  // namespace plait::gpu

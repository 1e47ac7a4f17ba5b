/// The elements that an opaque operation reads and writes, its temporaries included.
#pragma once

#include <cstdint>

#include "backend/gpu/gpu.h"
#include "base/rounding.h"

namespace plait::gpu {

/// Elements in a buffer, which this keeps. With no buffer it stands for plain numbers, which are
/// what `layout` gives as each index's place.
struct Operand {
  Ref<Buffer> buffer;
  Layout layout;  ///< From the start of the buffer.
  DType dtype = DType::int64;

  static Operand of(Accelerator::Elements elements);

  /// New memory, laid out as `layout`, which is packed.
  static Operand allocated(Gpu& gpu, Layout layout, DType dtype);

  /// Counts along one axis of `shape`, from zero.
  static Operand counter(const Dims& shape, int axis, int64_t step = 1);

  const Dims& shape() const { return layout.shape; }
  int64_t extent(int axis) const { return layout.shape[axis]; }
  int64_t stride(int axis) const { return layout.strides[axis]; }

  /// The same, but for one axis, which starts `first` of its old steps along.
  Operand with_axis(int axis, int64_t extent, int64_t stride, int64_t first = 0) const;

  /// The same, with one more axis at `place`.
  Operand with_new_axis(int place, int64_t extent, int64_t stride) const;

  Operand broadcast_to(const Dims& shape) const;

  /// Whether every element lies at a multiple of its size.
  bool is_aligned() const;
};

/// New memory of the same shape, in C order.
Operand allocated_like(Gpu& gpu, const Operand& like, DType dtype);

}  // namespace plait::gpu

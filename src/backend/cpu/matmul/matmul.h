/// Batched matrix products in main memory.
#pragma once

#include <cstddef>

#include "base/dtype.h"
#include "base/layout.h"

namespace plait::cpu {

/// Matrices that lie at `base` as `layout` says, with any strides.
struct Matrices {
  std::byte* base;
  const Layout& layout;
};

/// `result[..., i, j] = sum(a[..., i, :] * b[..., :, j])`. All three have type `dtype` and the same
/// batch shape; `result` is packed and overlaps neither. It touches nothing that the engine lock
/// guards, and if large it calls `poll_interrupt` as it goes.
void matmul(DType dtype, Matrices result, Matrices a, Matrices b);

}  // namespace plait::cpu

/// Writes by position along one axis, in place. The cost follows from the number of values, not
/// from the size of the target, and the result has the same bits on every run.
#pragma once

#include <cstdint>

#include "backend/gpu/opaque/operand.h"

namespace plait::gpu {

/// `positions` is int64 and in range. It has the shape of `values`, which is not empty, and
/// that of `target` along all but `axis`.
struct Scatter {
  Operand target, positions, values;
  int axis;

  int64_t length() const { return values.extent(axis); }
  int64_t lines() const { return values.layout.size() / length(); }
};

/// Of several values for one place, the last stays.
void scatter(Gpu& gpu, const Scatter& work);

void scatter_add(Gpu& gpu, const Scatter& work);

}  // namespace plait::gpu

/// Reads and writes by position along one axis. `positions` is int64, and has the shape of the
/// elements that are moved.
#pragma once

#include <cstdint>

#include "backend/cpu/kernels.h"
#include "backend/cpu/opaque.h"

namespace plait::cpu {

void gather(Elements result, Elements array, Elements positions, int axis);

/// Gathers one tile. Its tiles are the result, the positions, the elements at position zero, and
/// one whose stride is that of the axis that the positions count.
Kernel gather_kernel(DType dtype);

/// `result` is a copy of `array`, unless it is `array`, with `values` put in or added to it.
void scatter(Elements result, Elements array, Elements positions, Elements values, int axis);
void scatter_add(Elements result, Elements array, Elements positions, Elements values, int axis);

/// Counts negative `indices` from `extent`. Raises IndexError, naming `axis`, if one is out of
/// range.
void check_positions(Elements result, Elements indices, int64_t extent, int64_t axis);

}  // namespace plait::cpu

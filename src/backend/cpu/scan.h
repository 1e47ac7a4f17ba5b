/// Running sums and products along one axis. Each adds its terms in turn, and so has NumPy's bits.
#pragma once

#include "backend/cpu/nest.h"
#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// Copies the first terms to `result`, and has `finish` compute the rest. The operands of its nest
/// are the later totals, the totals that come just before those, and the later terms.
void run_scan(Elements result, Elements array, int axis, FunctionRef<void(const Nest&)> finish);

void cumsum(Elements result, Elements array, int axis);
void cumprod(Elements result, Elements array, int axis);

}  // namespace plait::cpu

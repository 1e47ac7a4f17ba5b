/// Evaluates the straight lines that join a run of points.
#pragma once

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// All operands are float64. Each line of `points` has its own line of `knots`, which rise and are
/// not empty, and of `values`. Beyond the knots, the nearest value holds.
void interpolate(Elements result, Elements points, Elements knots, Elements values);

}  // namespace plait::cpu

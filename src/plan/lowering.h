/// Writes a fusion out as a loop program, and decides which values on the way to its outputs are
/// stored too.
#pragma once

#include <span>

#include "plan/fusion.h"
#include "plan/plan.h"

namespace plait::plan {

Plan lower(const Fusion& fusion, std::span<const Output> outputs);

}  // namespace plait::plan

/// Finds other pending nodes that would gain from joining a loop, because they share its work or
/// read the same memory.
#pragma once

#include <span>

#include "plan/fusion.h"

namespace plait::plan {

/// `wanted` are about to be evaluated in any case. Beyond those, a sibling is a reduction, whose
/// result is small, or the end of a chain that a user holds and that shares a temporary.
NodeList find_siblings(const Fusion& fusion, std::span<Node* const> wanted);

}  // namespace plait::plan

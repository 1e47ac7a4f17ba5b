/// Checks and prints single nodes, to catch a malformed one where it is made.
#pragma once

#include <string>

#include "graph/node.h"

namespace plait {

/// A pending node, as "float32(2, 3) = add(float32(2, 3), float32(2, 3))".
std::string describe(const Node& node);

/// Raises RuntimeError unless a pending node keeps its family's rules and reads only inside its
/// inputs.
void verify(const Node& node);

}  // namespace plait

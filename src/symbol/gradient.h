/// Derivatives of symbols. There are no rules here: a `grad` node holds the symbol as a subgraph,
/// and runs it under the engine's own reverse pass (transform/derivatives.h).
#pragma once

#include <span>
#include <string>

#include "symbol/building.h"

namespace plait::sym {

/// The gradient of the sum of all the outputs, with one output for each of the named variables. It
/// has the variables of `symbol`.
SymbolRef grad(const SymbolRef& symbol, std::span<const std::string> names,
               const CallOptions& options = {});

/// For a `grad` node, the symbol whose variables are, in order, the node's inputs. Otherwise null.
const Symbol* differentiated_by(const Node& node);

}  // namespace plait::sym

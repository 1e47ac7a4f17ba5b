/// Runs a symbol by calling its operations on the lazy engine. A value is dropped after its last
/// use, so a graph fuses as the same statements would, and every transform sees through it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "array/array.h"
#include "symbol/symbol.h"

namespace plait::sym {

using Bindings = std::map<std::string, Array, std::less<>>;

/// One array for each output; they may still be pending. Raises ValueError for a variable that
/// has no array, or an array that has no variable or not the declared shape. An array is cast to
/// the declared dtype if that is of the same kind. An operation's error names its node.
std::vector<Array> run(const Symbol& symbol, const Bindings& inputs);

/// As `run`, where `parameters` serve for what `inputs` lack. Those that are of no use are ignored.
std::vector<Array> run(const Symbol& symbol, const Bindings& inputs, const Bindings& parameters);

/// As `run`, with an array for each of `symbol.graph().variables()`.
std::vector<Array> run_in_order(const Symbol& symbol, std::span<const Array> inputs);

/// Raises ValueError if variables of one name declare different dtypes.
void check_dtypes_agree(const Graph& graph);

/// Calls one node on its inputs, and returns its outputs.
std::vector<ffi::Any> call_node(const Node& node, std::span<const ffi::Any> inputs);

}  // namespace plait::sym

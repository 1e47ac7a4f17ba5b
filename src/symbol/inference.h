/// The shapes and dtypes in a graph. There are no rules here: the operations themselves run, on
/// hollow arrays (array/tracing/dry_run.h).
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "symbol/symbol.h"

namespace plait::sym {

using ArrayTypes = std::map<std::string, ArrayType, std::less<>>;

// Both give what they can find for each of the graph's values, from what its variables declare and
// what is `given` for them. A conflict raises the operation's own error, which names the node.

/// Sizes of weights are deduced (symbol/weights.h). A size that varies with a free one is free.
std::vector<std::optional<Dims>> infer_shapes(const Symbol& symbol, const ArrayTypes& given);

/// It needs no shapes. A variable with no dtype takes that of the floats that it meets.
std::vector<std::optional<DType>> infer_dtypes(const Symbol& symbol, const ArrayTypes& given);

}  // namespace plait::sym

/// The positions of the elements that are not zero. Their number depends on the data, so the
/// elements are read at once, which `vmap` and `jit` refuse.
#pragma once

#include <string_view>
#include <vector>

#include "array/array.h"

namespace plait {

/// Positions in the flattened array. An error names `call`.
Array flatnonzero(const Array& array, std::string_view call = "flatnonzero");

/// One array of positions for each axis.
std::vector<Array> nonzero(const Array& array, std::string_view call = "nonzero");

}  // namespace plait

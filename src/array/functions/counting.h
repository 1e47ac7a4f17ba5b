/// Counts how often each position occurs, or adds up a weight for each occurrence.
#pragma once

#include <cstdint>

#include "array/array.h"

namespace plait {

/// `positions` is 1-d, and `weights`, unless null, has its shape and gives the result its type. The
/// result has `length` bins, and the first and last also take the positions that lie beyond them.
Array tally(const Array& positions, const Array* weights, int64_t length);

/// NumPy's `bincount`. Its length depends on the data, which `vmap` and `jit` refuse.
Array bincount(const Array& positions, const Array* weights = nullptr, int64_t least_length = 0);

}  // namespace plait

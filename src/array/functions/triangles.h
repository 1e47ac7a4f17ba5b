/// The triangles of a matrix, or of each in a stack. A vector stands for every row of a square.
#pragma once

#include <cstdint>

#include "array/array.h"

namespace plait {

/// A copy with zeros above, or below, the diagonal that is `diagonal` columns right of the main
/// one.
Array tril(const Array& array, int64_t diagonal = 0);
Array triu(const Array& array, int64_t diagonal = 0);

}  // namespace plait

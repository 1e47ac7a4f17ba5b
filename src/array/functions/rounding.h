/// Rounding to a number of decimal places.
#pragma once

#include "array/array.h"

namespace plait {

/// NumPy's `round`: it scales by a power of ten, rounds halves to even, and scales back. Returns
/// `*out` if there is one. A 0-d result is otherwise a scalar.
Array round(const Array& array, int decimals = 0, const Array* out = nullptr);

}  // namespace plait

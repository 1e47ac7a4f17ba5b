/// NumPy's `array.flat[key]`: indexing as if the elements lay along one axis, in C order.
#pragma once

#include "array/indexing/picks.h"
#include "array/number.h"

namespace plait {

/// Where the element at a flat position is. The position must not be negative.
Dims coordinates_of(int64_t position, const Dims& shape);

/// Always a copy.
Array index_flat(const Array& array, const Selector& key);

/// The values are flattened, and repeated or cut short to fit what the key selects.
void assign_flat(const Array& array, const Selector& key, Operand source);

}  // namespace plait

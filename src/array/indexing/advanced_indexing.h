/// NumPy's advanced indexing: arrays of integers and masks, mixed with basic items. A write changes
/// nothing if it raises.
#pragma once

#include <span>

#include "array/indexing/picks.h"
#include "array/number.h"
#include "ops/op.h"

namespace plait {

/// `array[selectors]`: a new array, or a scalar if it has no axes.
Array index(const Array& array, std::span<const Selector> selectors);

/// `array[selectors] = source`. Of several values for one element, the last stays.
void assign_index(const Array& array, std::span<const Selector> selectors, Operand source);

/// `add.at(array, selectors, source)`: every value is cast to the array's type, and added.
void add_at(const Array& array, std::span<const Selector> selectors, Operand source);

/// As `add_at`, by any operation that is called as "scatter_add" is.
void scatter_at(const Op& operation, const Array& array, std::span<const Selector> selectors,
                Operand source);

}  // namespace plait

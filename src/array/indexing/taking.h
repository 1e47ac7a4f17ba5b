/// NumPy's functions that select by position along one axis.
#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"

namespace plait {

/// What becomes of an index that is out of range.
enum class IndexMode : uint8_t { raise, wrap, clip };

/// `array[:, ..., indices]` in C order, along `axis` or else in the flattened array. Returns `*out`
/// if there is one. A 0-d result is otherwise a scalar.
Array take(const Array& array, const Array& indices, std::optional<int64_t> axis = {},
           IndexMode mode = IndexMode::raise, const Array* out = nullptr);

/// Each line along `axis` is indexed by its own line of `indices`. The other axes broadcast.
Array take_along_axis(const Array& array, const Array& indices, std::optional<int64_t> axis);

}  // namespace plait

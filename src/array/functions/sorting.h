/// Sorting and partitioning along an axis, or in the flattened array if none is given.
///
/// Every sort is stable, and puts NaN last in either direction. Complex numbers are ordered by
/// their real parts and then their imaginary ones.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "array/array.h"

namespace plait {

enum class Direction : uint8_t { ascending, descending };

Array sort(const Array& array, std::optional<int64_t> axis = -1,
           Direction direction = Direction::ascending);
Array argsort(const Array& array, std::optional<int64_t> axis = -1,
              Direction direction = Direction::ascending);

/// Each of the `ranks`, which may be negative, gets the element that a sort would give it, with
/// none greater before it and none less after it.
Array partition(const Array& array, const Dims& ranks, std::optional<int64_t> axis = -1);
Array argpartition(const Array& array, const Dims& ranks, std::optional<int64_t> axis = -1);

/// The positions that sort by the last of the keys, with ties left to those before it.
Array lexsort(std::span<const Array> keys, int64_t axis = -1);

}  // namespace plait

/// NumPy's basic indexing, for reading and writing, and writing one value through a mask.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "array/array.h"
#include "array/number.h"

namespace plait {

/// One of the things between the commas of `a[i, 1:n:2, None, ...]`.
struct IndexItem {
  enum class Kind : uint8_t { integer, slice, new_axis, ellipsis };

  Kind kind;
  int64_t start = 0;  ///< The position, for an integer.
  int64_t stop = 0;
  int64_t step = 1;

  static constexpr IndexItem integer(int64_t position) { return {Kind::integer, position}; }
  static constexpr IndexItem new_axis() { return {Kind::new_axis}; }
  static constexpr IndexItem ellipsis() { return {Kind::ellipsis}; }

  /// Bounds are clipped as Python clips them, so a missing one is kept as the furthest number in
  /// its direction. That is also how `PySlice_Unpack` reports it.
  static constexpr IndexItem slice(std::optional<int64_t> start = {},
                                   std::optional<int64_t> stop = {}, int64_t step = 1) {
    constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
    constexpr int64_t highest = std::numeric_limits<int64_t>::max();
    return {Kind::slice, start.value_or(step < 0 ? highest : 0),
            stop.value_or(step < 0 ? lowest : highest), step};
  }
};

using IndexItems = SmallVector<IndexItem, 8>;

/// The number of axes that `items` leaves whole, at its ellipsis or else at its end.
int count_whole_axes(int ndim, std::span<const IndexItem> items);

/// Where the elements that `items` selects lie.
Layout select(const Layout& layout, std::span<const IndexItem> items);

/// Raises IndexError unless `mask` fits the array's axes from `first_axis` on.
void check_mask(const Array& array, const Array& mask, int first_axis);

/// `array[items]`: a view, or a scalar if integers alone select one element.
Array index(const Array& array, std::span<const IndexItem> items);

/// `array[items] = source`.
void assign_index(const Array& array, std::span<const IndexItem> items, Operand source);

/// `array[mask] = source`, for a boolean mask over the leading axes. `source` must be the same for
/// all that the mask selects: a number, or an array that broadcasts to the remaining axes.
void assign_masked(const Array& array, const Array& mask, Operand source);

}  // namespace plait

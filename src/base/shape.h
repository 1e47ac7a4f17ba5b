/// Shapes and axes: checking, broadcasting and printing them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/small_vector.h"

namespace plait {

inline constexpr int max_ndim = 64;

/// One number per axis: a shape, strides, an index or a permutation.
using Dims = SmallVector<int64_t, 6>;

/// A set of axes; axis `i` is bit `i`.
using AxisMask = uint64_t;

constexpr AxisMask axis_bit(int64_t axis) { return AxisMask{1} << axis; }
constexpr bool has_axis(AxisMask mask, int64_t axis) { return (mask & axis_bit(axis)) != 0; }
constexpr AxisMask all_axes(int ndim) {
  return ndim == max_ndim ? ~AxisMask{0} : axis_bit(ndim) - 1;
}

/// As Python prints a tuple: "()", "(3,)", "(2, 3)".
std::string describe(const Dims& dims);

inline int64_t element_count(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

/// The number of elements that the given axes span together.
int64_t element_count(const Dims& shape, AxisMask axes);

/// Raises ValueError for a negative extent, too many axes, or a size in bytes that overflows.
void check_shape(const Dims& shape, int64_t itemsize);

/// Widens `shape` to what it and `other` broadcast to. Returns false if they don't.
[[nodiscard]] bool broadcast_with(Dims& shape, const Dims& other);

/// Counts a negative axis from the end. Raises AxisError, naming `op`, if it is out of range.
int normalize_axis(std::string_view op, int64_t axis, int ndim);

/// As `normalize_axis`, and raises ValueError for an axis given twice.
AxisMask normalize_axes(std::string_view op, std::span<const int64_t> axes, int ndim);

}  // namespace plait

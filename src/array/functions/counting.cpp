#include "array/functions/counting.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/selection.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

// A long list is counted in parts, each in bins of its own, so that threads can share it. The parts
// follow from the sizes alone, and so the sums don't depend on the threads.
constexpr int64_t shortest_part = int64_t{1} << 16;
constexpr int64_t most_parts = 64;

/// Each part has at least this many elements for a bin, so that merging the parts costs little.
constexpr int64_t elements_per_bin = 8;

/// Parts have at least this many bins, so that no two threads write to one cache line.
constexpr int64_t fewest_bins = 256;

/// The elements of a vector from `first` on, as a matrix.
Array rows_of(const Array& vector, int64_t first, int64_t rows, int64_t columns) {
  const int64_t stride = vector.strides()[0];
  return vector.view(
      {{rows, columns}, {columns * stride, stride}, vector.layout().offset + first * stride});
}

/// As `tally`, for int64 positions that are in range.
Array add_up(const Array& positions, const Array* weights, int64_t length) {
  const int64_t size = positions.size();
  const Array terms = weights != nullptr
                          ? *weights
                          : broadcast_to(Number(1).to_array(DType::int64), positions.shape());
  const DType dtype = terms.dtype();
  const int64_t parts =
      std::min({most_parts, size / shortest_part, size / elements_per_bin / length});
  if (parts < 2) return scatter_add(zeros({length}, dtype), positions, terms, 0);

  const int64_t each = size / parts;
  const Array by_part =
      scatter_add(zeros({parts, std::max(length, fewest_bins)}, dtype),
                  rows_of(positions, 0, parts, each), rows_of(terms, 0, parts, each), 1);
  const Array merged = sum(by_part, {.axes = Dims{0}, .dtype = dtype});
  const int64_t done = parts * each;
  return reshape(
      scatter_add(rows_of(merged, 0, 1, length), rows_of(positions, done, 1, size - done),
                  rows_of(terms, done, 1, size - done), 1),
      {length});
}

void check_lists(std::string_view name, const Array& positions, const Array* weights) {
  if (positions.ndim() != 1) {
    throw ValueError(name, ": the array must be 1-d, but it has shape ", positions.shape());
  }
  if (is_inexact(positions.dtype())) {
    throw TypeError(name, ": the array must hold integers, not ", positions.dtype());
  }
  if (weights != nullptr && weights->shape() != positions.shape()) {
    throw ValueError(name, ": the weights have shape ", weights->shape(), ", and the array ",
                     positions.shape());
  }
}

int64_t length_for(const Array& positions) {
  if (positions.size() == 0) return 0;
  const auto [least, greatest] = bounds_of(positions);
  if (least < 0) throw ValueError("bincount: the array must not be negative, but it holds ", least);
  check_allocation({greatest}, DType::int64);
  return greatest + 1;
}

}  // namespace

Array tally(const Array& positions, const Array* weights, int64_t length) {
  check_lists("tally", positions, weights);
  if (length < 1) throw ValueError("tally: the length must be positive, not ", length);
  return add_up(apply<"clip">({astype(positions, DType::int64), Number(0), Number(length - 1)}),
                weights, length);
}

Array bincount(const Array& positions, const Array* weights, int64_t least_length) {
  check_lists("bincount", positions, weights);
  if (least_length < 0) throw ValueError("bincount: minlength is negative: ", least_length);
  std::optional<Array> terms;
  if (weights != nullptr) terms = astype(*weights, DType::float64, Order::keep, Casting::safe);

  // A copy, which costs nothing if the array is private, can't change once it has been checked.
  const Array places = astype(untraced(positions, "bincount", Reading::decision), DType::int64);
  const int64_t length = std::max(least_length, length_for(places));
  if (places.size() == 0) return zeros({length}, DType::int64);
  return add_up(places, terms ? &*terms : nullptr, length);
}

}  // namespace plait

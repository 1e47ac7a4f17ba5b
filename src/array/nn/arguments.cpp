#include "array/nn/arguments.h"

#include <algorithm>
#include <limits>

#include "array/elementwise.h"
#include "base/error.h"

namespace plait::nn {
namespace {

/// No product or sum of a few sizes can then overflow.
constexpr int64_t largest_size = std::numeric_limits<int32_t>::max();

std::string as_given(const Dims& sizes) {
  return sizes.size() == 1 ? concat(sizes[0]) : concat(sizes);
}

}  // namespace

const Array& check_real(std::string_view layer, const Array& array) {
  if (!is_complex(array.dtype())) return array;
  throw TypeError(layer, ": expected real numbers, found ", array.dtype());
}

Widened widen(std::string_view layer, const Array& input) {
  const DType given = check_real(layer, input).dtype();
  const DType dtype = is_floating(given) ? given : DType::float64;
  return {as_type(input, promote(dtype, DType::float32)), dtype};
}

Array parameter(std::string_view layer, std::string_view name, const Array& value,
                const Dims& shape, DType dtype) {
  if (check_real(layer, value).shape() == shape) return as_type(value, dtype);
  throw ValueError(layer, ": expected ", name, " of shape ", shape, ", found ", value.shape());
}

Pair pair(std::string_view layer, std::string_view name, const Dims& sizes, int64_t least) {
  if (sizes.empty() || sizes.size() > 2 || std::ranges::min(sizes) < least) {
    throw ValueError(layer, ": ", name, " must be one or two integers of at least ", least,
                     ", found ", as_given(sizes));
  }
  if (std::ranges::max(sizes) > largest_size) {
    throw ValueError(layer, ": ", name, " must be at most ", largest_size, ", found ",
                     as_given(sizes));
  }
  return {sizes[0], sizes.back()};
}

void check_probability(std::string_view layer, std::string_view name, const Real& value) {
  const std::optional<double> known = value.known();
  if (!known || (*known >= 0 && *known <= 1)) return;
  throw ValueError(layer, ": ", name, " must be between 0 and 1, found ", *known);
}

}  // namespace plait::nn

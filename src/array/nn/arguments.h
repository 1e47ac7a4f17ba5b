/// Checks and converts the arguments that layers have in common.
#pragma once

#include <array>
#include <string_view>

#include "array/nn/real.h"

namespace plait::nn {

/// For the height and the width.
using Pair = std::array<int64_t, 2>;

/// Raises TypeError for a complex array.
const Array& check_real(std::string_view layer, const Array& array);

struct Widened {
  Array values;  ///< In the type to compute in.
  DType dtype;   ///< Of the result.
};

/// Integers give float64. float16 is computed as float32, since its squares overflow past 256.
Widened widen(std::string_view layer, const Array& input);

/// An array that must have exactly this shape, as `dtype`.
Array parameter(std::string_view layer, std::string_view name, const Array& value,
                const Dims& shape, DType dtype);

/// A single size serves for both.
Pair pair(std::string_view layer, std::string_view name, const Dims& sizes, int64_t least);

void check_probability(std::string_view layer, std::string_view name, const Real& value);

}  // namespace plait::nn

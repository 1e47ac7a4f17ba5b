/// Floats in decimal, as NumPy shows them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/dtype.h"

namespace plait {

/// How a positive number begins: an imaginary part has a plus.
enum class Plus : bool { omitted, shown };

/// One number of a real floating type, with all the digits that tell it from its neighbours.
std::string numeral(double value, DType dtype, Plus plus = Plus::omitted);

/// Numbers of a real floating type in one notation, padded so that their points line up.
std::vector<std::string> aligned_numerals(std::span<const double> values, DType dtype,
                                          Plus plus = Plus::omitted);

}  // namespace plait

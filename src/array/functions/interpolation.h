/// Values between samples.
#pragma once

#include "array/array.h"

namespace plait {

/// The float64 heights at `points` of the straight lines that join each of the rising `knots`, at
/// its value, to the next. Beyond the knots, the nearest value holds. A 0-d result is a scalar.
Array interpolate(const Array& points, const Array& knots, const Array& values);

}  // namespace plait

/// The one view that `einsum` needs of an operand: it permutes, merges, drops and adds axes.
#pragma once

#include "array/array.h"

namespace plait {

/// A view with `ndim` axes, in which axis `i` of `array` has become axis `places[i]`.
///
/// Axes sent to one place must be equally long, and give their diagonal. An axis of length 1 may
/// be dropped, by a negative place. A place that no axis is sent to has length 1.
Array relabel(const Array& array, const Dims& places, int ndim);

}  // namespace plait

/// One primitive reduction, with none of NumPy's options.
#pragma once

#include "array/array.h"

namespace plait {

/// Folds along `axes`, which keep a length of 1 and must not be empty. The array's type must be one
/// that the reduction has a kernel for.
Array fold(const Op& reduction, const Array& array, AxisMask axes);

/// The layout of such a result.
Layout folded_layout(const Array& array, AxisMask axes, DType dtype);

/// What `compute` is to an element-wise operation.
Value compute_fold(const Op& reduction, DType dtype, Layout layout, Value input, AxisMask axes);

}  // namespace plait

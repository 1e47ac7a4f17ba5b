/// How the leaves of trees become the arrays that transforms work on, and come back.
#pragma once

#include <optional>

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// An array or scalar of plait's, or one of NumPy's that plait has a type for.
std::optional<Array> array_leaf(nb::handle leaf);

/// The weak scalar that stands for a Python float or complex.
Array weak_scalar(nb::handle number);

/// What the user gets back is never weak.
nb::object wrap_result(Array array);

}  // namespace plait::python

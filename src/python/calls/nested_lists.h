/// Arrays made of nested lists and tuples that hold other arrays.
#pragma once

#include <optional>

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// Has NumPy parse any data that is not an array yet. Under a transform, plait's arrays in it are
/// assigned to their places instead of being read.
Array parse_array(nb::handle data, std::optional<DType> dtype);

}  // namespace plait::python

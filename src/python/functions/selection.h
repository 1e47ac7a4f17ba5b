/// What other bindings need of the functions that select elements by position.
#pragma once

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// `nonzero(array)`, as a tuple.
nb::object nonzero_tuple(const Array& array);

}  // namespace plait::python

/// What other bindings need of the functions that select elements by position.
#pragma once

#include "array/array.h"
#include "ops/op.h"
#include "python/boundary.h"

namespace plait::python {

/// `nonzero(array)`, as a tuple.
nb::object nonzero_tuple(const Array& array);

/// `ufunc.at(target, key, values)`. Throws NotNative unless it adds, to one of plait's arrays.
void apply_at(const Op& op, nb::handle target, nb::handle key, nb::handle values);

}  // namespace plait::python

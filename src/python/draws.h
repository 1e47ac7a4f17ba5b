/// The methods of `plait.random`'s generators. A single draw takes NumPy less time than a call to a
/// Python function, so the usual case runs none.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_draws(nb::module_& module);

}  // namespace plait::python

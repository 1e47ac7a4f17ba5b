/// The compiled part of `plait.linalg`. The package gives it NumPy's signatures, and passes it only
/// plait's own arrays.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_linalg(nb::module_& module);

}  // namespace plait::python

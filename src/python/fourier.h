/// Fourier transforms, with NumPy's as their kernel.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_fourier(nb::module_& module);

}  // namespace plait::python

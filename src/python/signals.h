/// Functions of sampled signals: convolution, correlation and interpolation.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_signals(nb::module_& module);

}  // namespace plait::python

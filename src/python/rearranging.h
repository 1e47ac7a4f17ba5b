/// Diagonals, views with any strides, and repetition.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_rearranging(nb::module_& module);

}  // namespace plait::python

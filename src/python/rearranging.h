/// Diagonals, views with any strides, repetition and interpolation.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_rearranging(nb::module_& module);

}  // namespace plait::python

/// Sorting, searching and counting.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_sorting(nb::module_& module);

}  // namespace plait::python

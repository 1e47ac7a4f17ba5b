/// What `plait.ElementwiseKernel` and `plait.ReductionKernel` call.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_element_kernels(nb::module_& module);

}  // namespace plait::python

/// The native side of `plait.Library`, and of devices and streams.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_devices(nb::module_& module);
void define_libraries(nb::module_& module);

}  // namespace plait::python

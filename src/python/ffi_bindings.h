/// What `plait.ffi` is built on: functions, objects, the registry and modules.
#pragma once

#include "python/boundary.h"

namespace plait::python {

void define_ffi(nb::module_& module);

}  // namespace plait::python

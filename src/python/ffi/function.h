/// `plait.ffi.Function`: a packed function that Python can call.
#pragma once

#include <plait/ffi/function.h>

#include "python/calls/boundary.h"

namespace plait::python {

nb::object wrap_function(ffi::Function function);

/// Borrowed from the object. Null unless that is a `plait.ffi.Function`.
const ffi::Function* function_in(nb::handle object);

void define_ffi_function(nb::module_& module);

}  // namespace plait::python

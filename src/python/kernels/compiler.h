/// The Python exception for a failed compilation.
#pragma once

#include "python/calls/boundary.h"

namespace plait::python {

/// `plait.CompileError`, which lives for ever.
inline PyObject* compile_error_type = nullptr;

}  // namespace plait::python

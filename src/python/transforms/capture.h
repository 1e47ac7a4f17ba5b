/// What `plait.sym.trace` needs of the engine.
#pragma once

#include "python/calls/boundary.h"

namespace plait::python {

/// What a stand-in raises when it is asked for a value. `throw_python_error` turns it into
/// NotNative, so that the call goes to the trace.
inline PyObject* symbolic_error = nullptr;

/// Whether it is an array whose elements are known only to a trace: a stand-in, or a real one that
/// the trace has written to.
bool is_symbolic(nb::handle object);

void define_capture(nb::module_& module);

}  // namespace plait::python

/// Python's exceptions as errors of the C ABI, and the other way round.
#pragma once

#include <plait/c_api.h>

namespace plait::python {

/// Clears the Python exception that is set, and gives an error that stands for it.
PlaitError* take_python_error() noexcept;

/// Sets the Python exception that `error` began as. If it began elsewhere, this makes one of its
/// kind, whose traceback ends at its place in the source.
void set_python_error(const PlaitError& error);

}  // namespace plait::python

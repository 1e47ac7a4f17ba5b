/// `flatiter`, the type of `array.flat`: an iterator over the elements that can also be indexed.
#pragma once

#include "python/calls/boundary.h"

namespace plait::python {

/// The getter and setter of `ndarray.flat`.
PyObject* get_flat(PyObject* array, void* closure);
int set_flat(PyObject* array, PyObject* value, void* closure);

void define_flat(nb::module_& module);

}  // namespace plait::python

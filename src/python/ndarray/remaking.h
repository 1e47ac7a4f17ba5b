/// The few operations that make an `ndarray` object stand for other elements, or for the same in
/// another form: assigning to `shape` or `dtype`, and `resize`.
#pragma once

#include "python/calls/boundary.h"

namespace plait::python {

/// The setters of `ndarray.shape` and `ndarray.dtype`.
int set_shape(PyObject* self, PyObject* value, void* closure);
int set_dtype(PyObject* self, PyObject* value, void* closure);

void define_resize();

}  // namespace plait::python

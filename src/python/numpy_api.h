/// NumPy's C API, restricted to what every NumPy 2 has. Include this instead of NumPy's headers.
#pragma once

#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL plait_numpy_api
#ifndef PLAIT_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif

#include <numpy/arrayobject.h>

namespace plait::python {

inline PyArrayObject* as_numpy(PyObject* array) { return reinterpret_cast<PyArrayObject*>(array); }

}  // namespace plait::python

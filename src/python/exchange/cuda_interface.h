/// Version 3 of `__cuda_array_interface__`, by which libraries share arrays in a card's memory.
#pragma once

#include <optional>

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// The getter. It raises AttributeError for an array on any other device.
PyObject* get_cuda_interface(PyObject* self, void* closure);

/// Shares the memory of an object that has the attribute, and keeps the object alive.
std::optional<Array> import_cuda_interface(nb::handle object);

}  // namespace plait::python

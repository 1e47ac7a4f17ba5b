/// Objects of registered types in Python. An instance of `plait.ffi.Object` keeps its object in an
/// attribute and has no layout of its own, so that its class may derive from `str` too.
#pragma once

#include <plait/ffi/object.h>

#include "python/calls/boundary.h"

namespace plait::python {

/// The instance that stands for `object` already, or else a new one of its registered class.
nb::object wrap_object(ffi::Object& object);

/// Borrowed from the instance. Null unless that is a `plait.ffi.Object`.
ffi::Object* object_in(nb::handle instance);

void define_ffi_objects(nb::module_& module);

}  // namespace plait::python

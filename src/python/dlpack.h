/// Python's side of DLPack: `__dlpack__`, `from_dlpack`, and the capsules that pass between them.
#pragma once

#include "array/array.h"
#include "python/boundary.h"

namespace plait::python {

/// Whether the object's type has `__dlpack__`.
bool has_dlpack(nb::handle object);

/// Shares the memory of any library's array. Raises AttributeError if the object has no
/// `__dlpack__`, and BufferError if plait can't hold what that gives.
Array import_dlpack(nb::handle object);

void define_dlpack(nb::module_& module);

}  // namespace plait::python

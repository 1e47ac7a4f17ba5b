/// Objects of the packed-function system that stand for Python's, and come back as those.
///
/// Any thread may release one. It takes the GIL to do so, or leaks the Python object if Python has
/// begun to shut down.
#pragma once

#include <plait/ffi/any.h>

#include <string>

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// An opaque object. `remark` tells a function that refuses it why it is nothing better.
ffi::Any hold_object(nb::handle object, std::string remark = {});

/// `array` is `object`'s own, or shares its memory.
ffi::Any hold_array(nb::handle object, const Array& array);

/// A function that calls `callable`.
ffi::Any hold_callable(nb::handle callable);

/// The Python object that this stands for, or null.
nb::handle held_by(const ffi::Object& object);

/// A new reference to an array that has its `PlaitArray::elements`, or null if that isn't cheap.
ffi::Object* lend_elements(nb::handle object);

/// Releases an argument after a call from Python. It is quick if the callee didn't keep it.
void release_argument(const ffi::Object& object);

/// Lets opaque objects describe themselves, and a wide int stand for a float.
void add_opaque_methods();

}  // namespace plait::python

/// Python's objects as the values of packed functions, and those values as Python's objects.
#pragma once

#include <plait/ffi/scalars.h>

#include "python/calls/boundary.h"

namespace plait::python {

namespace detail {

PlaitValue to_other_value(nb::handle object);
nb::object other_to_python(ffi::AnyView value);

}  // namespace detail

/// Text is borrowed from the Python object. If the value is an object, the caller owns it.
inline PlaitValue to_value(nb::handle object) {
  if (PyLong_CheckExact(object.ptr())) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (overflow == 0) return ffi::AnyView(number).raw();
  }
  if (PyFloat_CheckExact(object.ptr())) return ffi::AnyView(PyFloat_AS_DOUBLE(object.ptr())).raw();
  if (object.is_none()) return {};
  return detail::to_other_value(object);
}

/// The same, but an object that is also a `str` or another of Python's built-in types is only that.
PlaitValue to_plain_value(nb::handle object);

inline ffi::Any to_any(nb::handle object) {
  const PlaitValue value = to_value(object);
  return value.kind == PLAIT_OBJECT ? ffi::Any::adopt(value) : ffi::Any(ffi::AnyView(value));
}

inline nb::object to_python(ffi::AnyView value) {
  if (value.kind() == PLAIT_INT) return checked(PyLong_FromLongLong(value.raw().as.integer));
  if (value.kind() == PLAIT_FLOAT) return checked(PyFloat_FromDouble(value.raw().as.floating));
  return value.is_none() ? nb::none() : detail::other_to_python(value);
}

}  // namespace plait::python

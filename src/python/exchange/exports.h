/// What every way of lending an array's memory has in common.
#pragma once

#include <string_view>

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// The array as `call` may lend it. A traced one lends a copy, to which a write would be lost, so
/// that is read-only.
Array exportable(const Array& array, std::string_view call);

/// `array.ctypes` and `array.__array_interface__`. Nothing says when the address that they give is
/// no longer in use, so the memory stays shared for the rest of its life.
nb::object ctypes_of(const Array& array);
nb::object interface_of(const Array& array);

}  // namespace plait::python

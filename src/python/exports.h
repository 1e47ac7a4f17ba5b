/// What every way of lending an array's memory has in common.
#pragma once

#include <string_view>

#include "array/array.h"

namespace plait::python {

/// The array as `call` may lend it. A traced one lends a copy, to which a write would be lost, so
/// that is read-only.
Array exportable(const Array& array, std::string_view call);

}  // namespace plait::python

/// Arrays as text, for programs that have no NumPy to print them.
#pragma once

#include <string>

#include "array/array.h"

namespace plait {

/// As NumPy's `str`, with its default options. An array whose values vary under `vmap` or `jit`
/// shows only its shape and type.
std::string to_text(const Array& array);

}  // namespace plait

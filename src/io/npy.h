/// NumPy's `.npy` files, for programs that have no NumPy. The registry has these functions as
/// "io.load_npy" and "io.save_npy". Locking and errors are as in io/safetensors.h.
#pragma once

#include "array/array.h"
#include "io/file.h"

namespace plait::io {

/// Reads versions 1 to 3, in either order of axes and of bytes. Nothing is allocated until the
/// header has been checked against the size of the file.
Array load_npy(const Path& path);

/// Replaces the file atomically, with one of version 1 in C order.
void save_npy(const Path& path, const Array& array);

}  // namespace plait::io

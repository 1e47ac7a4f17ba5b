/// The header of a `.npy` file: a Python dict, as text, that gives the array's type and shape.
#pragma once

#include <string>
#include <string_view>

#include "base/dtype.h"
#include "base/shape.h"

namespace plait::io {

struct NpyHeader {
  DType dtype;
  Dims shape;
  bool is_fortran = false;
  bool is_big_endian = false;
};

/// Raises ValueError for bad syntax, an impossible shape, or a type that plait has no arrays of.
NpyHeader parse_npy_header(std::string_view text);

/// Little-endian and in C order, without the padding.
std::string format_npy_header(DType dtype, const Dims& shape);

}  // namespace plait::io

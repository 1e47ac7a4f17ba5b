/// Safetensors files: the length of a header, the header (see io/safetensors_header.h), and then
/// the elements of named arrays, little-endian and in C order.
///
/// Both functions need the engine lock, and release it while they use the file. They raise
/// ValueError with the file's name and the cause, or else as io/file.h says.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "array/array.h"
#include "io/file.h"
#include "io/safetensors_header.h"

namespace plait::io {

struct NamedArray {
  std::string name;
  Array array;

  /// How the file holds it, if not as its own dtype. Floats round to the nearest, and then to even.
  std::optional<StoredType> stored_as = {};
};

struct Safetensors {
  std::vector<NamedArray> arrays;
  Metadata metadata = {};
};

/// The arrays are private and writable, and in the header's order. None is allocated until the
/// whole header has been checked against the size of the file.
Safetensors load_safetensors(const Path& path);

/// Replaces the file atomically. Raises TypeError for a traced array or one of complex128.
void save_safetensors(const Path& path, const Safetensors& contents);

}  // namespace plait::io

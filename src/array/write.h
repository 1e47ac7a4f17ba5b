/// Writes to arrays. Each takes effect as if every earlier operation had already run, reads its
/// source as it was before the write, and changes nothing if it raises.
#pragma once

#include "array/array.h"
#include "array/number.h"

namespace plait {

/// Whether an array has every byte of its storage, each once.
bool covers_storage(const Array& array);

/// Broadcasts the source of an assignment, which NumPy allows extra leading axes of length 1.
Layout spread_over(Layout source, const Dims& shape);

/// `target[...] = source`, which broadcasts and casts unsafely.
void assign(const Array& target, Operand source);

/// As `assign`, to the elements for which `mask`, broadcast to the target's shape, is true.
void assign_where(const Array& target, const Array& mask, Operand source);

/// Overwrites the element `offset` bytes into the target's storage with the one at `bytes`, which
/// has the target's type. It is `assign` for `a[i, j] = x`, with no view to build.
void assign_element(const Array& target, int64_t offset, const std::byte* bytes);

/// Raises ValueError if `target` is read-only.
void check_writable(const Array& target);

/// `assign` for a value that has the target's shape and type. If it `reads_shared` memory, it is
/// computed before this returns.
void write(const Array& target, Value source, bool reads_shared);

}  // namespace plait

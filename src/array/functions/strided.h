/// Views whose strides are not those of any slice.
#pragma once

#include <optional>

#include "array/array.h"

namespace plait {

/// The elements whose position along `second` exceeds that along `first` by `offset`. They run
/// along a new last axis, which replaces those two. It is read-only, as NumPy's is.
Array diagonal(const Array& array, int64_t offset, int64_t first, int64_t second);

/// Every window of the given extents, along `axes` or else all. The axes within a window come last.
/// Read-only, since the windows overlap.
Array sliding_window_view(const Array& array, const Dims& window,
                          const std::optional<Dims>& axes = {});

/// A view that starts at the array's first element, with strides in bytes. It may reach the rest of
/// the storage, and raises ValueError if it would leave it; under `jit`, if it would leave the
/// bytes that the array spans. Under a transform, a view that overlaps itself is read-only, since a
/// write through it has no derivative.
Array as_strided(const Array& array, const Dims& shape, const Dims& strides);

}  // namespace plait

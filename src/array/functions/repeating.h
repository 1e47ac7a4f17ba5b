/// Copies in which elements occur several times running.
#pragma once

#include <optional>

#include "array/array.h"

namespace plait {

/// Repeats what lies at each position along an axis, or each element if there is no axis. `counts`
/// has one integer, or one for each position. They decide the result's shape, so they are read at
/// once, which `vmap` and `jit` refuse.
Array repeat(const Array& array, const Array& counts, std::optional<int64_t> axis = {});

}  // namespace plait

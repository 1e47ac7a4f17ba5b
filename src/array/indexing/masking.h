/// `a[mask]` and `a[mask] = values`, where the mask has the shape of a contiguous array. The
/// elements move in runs, and their positions are never listed.
#pragma once

#include <optional>
#include <span>

#include "array/indexing/picks.h"
#include "array/number.h"

namespace plait {

// Any other key, and every error, is left to general indexing.

std::optional<Array> read_by_mask(const Array& array, std::span<const Selector> selectors);

/// Returns whether it wrote.
bool write_by_mask(const Array& array, std::span<const Selector> selectors, Operand source);

}  // namespace plait

/// Pads sizes to whole cache lines, pages or vectors.
#pragma once

#include <cstdint>

#include "base/rounding.h"

namespace plait {

/// In bytes.
inline constexpr int64_t cache_line = 64;

constexpr int64_t round_up(int64_t count, int64_t unit) { return divide_up(count, unit) * unit; }

}  // namespace plait

/// Puts each line along the last axis in order, or lists the positions that would. NaN comes last,
/// and a whole sort keeps equal elements in their order. Results are packed in C order.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// The places, ascending, that must get the elements that a sort would put there, with none greater
/// before them and none less after. If they are not given, that is all places.
using Ranks = std::optional<std::span<const int64_t>>;

/// For real types of 8, 32 or 64 bits. Those of 8 are counted, which suits only long lines.
void sort(Elements result, Elements array, Ranks ranks);

/// For all real types.
void argsort(Elements result, Elements array, Ranks ranks);

}  // namespace plait::cpu

/// Finds where values belong in sorted tables, in which NaN comes last.
#pragma once

#include <cstdint>

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// Whether a value goes before the entries that equal it, or after them.
enum class Side : uint8_t { left, right };

/// Each line of `values` is looked up in its own line of `tables`, which has the same type.
void searchsorted(Elements result, Elements tables, Elements values, Side side);

}  // namespace plait::cpu

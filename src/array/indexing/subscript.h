/// `array[key] = source` as a user writes it, by the cheapest route that the key allows.
#pragma once

#include <span>

#include "array/indexing/picks.h"
#include "array/number.h"

namespace plait {

/// As `assign_index`. One value through one mask needs no positions, so `vmap` and `jit` allow it.
void assign_selected(const Array& array, std::span<const Selector> selectors, Operand source);

}  // namespace plait

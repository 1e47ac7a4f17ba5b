/// A ufunc's `at`: an operation applied in place at each index, as often as that index is given.
#pragma once

#include <span>

#include "array/indexing/picks.h"
#include "ops/op.h"

namespace plait {

/// `values` is null for an operation of one operand. It changes nothing if it raises.
void update_at(const Op& op, const Array& array, std::span<const Selector> selectors,
               const Array* values);

/// A 1-d int64 array with a copy of `places`.
Array positions_from(std::span<const int64_t> places);

}  // namespace plait

/// Kernels that apply a binary operation to one element after another, each step reading what an
/// earlier one wrote. The operation reads and gives the type of `result`.
#pragma once

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// `result[0] = array[0]` and `result[i] = op(result[i - 1], array[i])`, along an axis.
void accumulate(const Op& op, Elements result, Elements array, int axis);

/// From this length, `fold_runs` uses vectors on adjacent elements, if it may take `any_order`.
inline constexpr int64_t shortest_vector_run = 64;

/// Folds runs of elements along an axis. For each place of `result` along it, `runs` has a row of
/// two adjacent int64: where the run begins, and its length, which is at least 1.
void fold_runs(const Op& op, Elements result, Elements array, Elements runs, int axis,
               bool any_order);

/// As `scatter_add`, with `op` in place of addition.
void scatter_with(const Op& op, Elements result, Elements array, Elements positions,
                  Elements values, int axis);

}  // namespace plait::cpu

/// Elimination for the smallest real matrices. OpenBLAS takes a global lock in each call, which is
/// most of its time for these, and makes a stack of them slower on two threads than on one.
#pragma once

#include "backend/cpu/linalg/dense.h"

namespace plait::cpu::linalg {

inline constexpr int max_tiny_order = 4;

/// As `getrf`, and rounding as OpenBLAS's does, so that the same matrices prove singular. Returns
/// whether no pivot is zero.
bool tiny_lu(const Dense<double>& a, int order, int* pivots);

/// As `getrs`.
void tiny_solve(const Dense<double>& lu, int order, const int* pivots, const Dense<double>& b,
                int columns);

/// As `potrf` on the lower triangle. Returns whether the matrix is positive definite.
bool tiny_cholesky(const Dense<double>& a, int order);

}  // namespace plait::cpu::linalg

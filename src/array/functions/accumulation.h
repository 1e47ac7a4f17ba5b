/// A ufunc's `accumulate` and `reduceat`, with NumPy's result types and errors.
#pragma once

#include "array/reduction.h"
#include "ops/op.h"

namespace plait {

// Each works along one axis, and reads only `axes`, `dtype` and `out` of its options. It returns
// `*options.out` if there is one.

/// The running results of a binary operation.
Array accumulate(const Op& op, const Array& array, const ReduceOptions& options);

/// Folds from each of `starts` up to the next, or to the end. Where the next is no greater, the
/// result is the one element at the start.
Array reduce_at(const Op& op, const Array& array, const Array& starts,
                const ReduceOptions& options);

}  // namespace plait

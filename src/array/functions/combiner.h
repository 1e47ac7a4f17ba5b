/// A binary operation as the methods of a ufunc use it: fed its own results, and so of one type.
#pragma once

#include <deque>
#include <optional>

#include "array/array.h"
#include "array/number.h"
#include "ops/op.h"

namespace plait {

struct Combiner {
  const Op& op;  ///< It reads and gives `dtype`. On bools, a logical one stands in if it can.
  DType dtype;
  std::optional<Number> identity;  ///< The result for no elements.

  /// As NumPy chooses, for an array of type `given`. Raises TypeError if no kernel will do.
  static Combiner of(const Op& op, DType given, std::optional<DType> requested = {},
                     const Array* out = nullptr);

  /// Raises the error that `apply` would for these second operands, which kernels don't check.
  void check_operands(const Array& values) const;

  /// Folds along `axes`, none of them empty, by halves. They keep a length of 1.
  Array fold_pairwise(const Array& array, AxisMask axes) const;

  /// Folds runs of an array that isn't traced. `runs` has a row of two int64 for each: where it
  /// begins along the axis, and its length.
  Array fold_runs(const Array& array, const Array& runs, int axis) const;

  /// The running results along an axis.
  Array scan(const Array& array, int axis) const;
};

/// Whether the order of the operands is free, so that several axes can be reduced at once.
bool is_reorderable(const Op& op);

/// The one instance of a routine that is made from an operation.
template <class RoutineOfOp>
const RoutineOfOp& routine_for(const Op& op) {
  static auto& instances = *new std::deque<std::optional<RoutineOfOp>>(all_ops().size());
  std::optional<RoutineOfOp>& instance = instances[op.index];
  return instance ? *instance : instance.emplace(op);
}

/// Roughly what a kernel of backend/cpu/combining.h takes for this many steps.
double combining_microseconds(const Op& op, int64_t steps);

}  // namespace plait

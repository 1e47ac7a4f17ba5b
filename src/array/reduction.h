/// Reductions over any axes, with NumPy's result types and errors.
#pragma once

#include <optional>

#include "array/array.h"
#include "array/number.h"
#include "ops/op.h"

namespace plait {

/// The keyword arguments of NumPy's reductions. Each function ignores those that NumPy's lacks.
struct ReduceOptions {
  std::optional<Dims> axes = {};  ///< All, if not given. They may be negative.
  std::optional<DType> dtype = {};
  const Array* out = nullptr;
  bool keepdims = false;
  std::optional<Number> initial = {};
  const Array* where = nullptr;
  double ddof = 0;
  const Array* mean = nullptr;  ///< Of the array, if known. It broadcasts against the array.
};

// Each returns `*options.out` if there is one. A 0-d result is otherwise a scalar.
Array sum(const Array& array, const ReduceOptions& options = {});
Array prod(const Array& array, const ReduceOptions& options = {});
Array min(const Array& array, const ReduceOptions& options = {});
Array max(const Array& array, const ReduceOptions& options = {});
Array any(const Array& array, const ReduceOptions& options = {});
Array all(const Array& array, const ReduceOptions& options = {});
Array mean(const Array& array, const ReduceOptions& options = {});
Array var(const Array& array, const ReduceOptions& options = {});
Array standard_deviation(const Array& array, const ReduceOptions& options = {});

/// A ufunc's `reduce`, for any binary operation.
Array reduce(const Op& combine, const Array& array, const ReduceOptions& options);

/// The position of the first extreme along one axis, or in the flattened array.
Array argmin(const Array& array, const ReduceOptions& options = {});
Array argmax(const Array& array, const ReduceOptions& options = {});

}  // namespace plait

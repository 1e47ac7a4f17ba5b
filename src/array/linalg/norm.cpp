/// Norms of vectors, as fused reductions.
#include <limits>

#include "array/linalg/algebra.h"
#include "array/reduction.h"

namespace plait::linalg {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Array squared_magnitude(const Array& x) {
  if (!is_complex(x.dtype())) return x * x;
  return real(x) * real(x) + imag(x) * imag(x);
}

/// `total ** (1 / order)`. A root is infinitely steep at 0, where a norm's gradient is 0.
Array root_of(const Array& total, double order) {
  Array root = order == 2 ? apply<"sqrt">({total}) : apply<"power">({total, Number(1 / order)});
  if (!total.is_traced() || order < 0) return root;
  return apply<"where">({apply<"equal">({total, Number(0)}), Number(0), root});
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once at most
Array vector_norm(const Array& x, double order, const std::optional<Dims>& axes, bool keepdims) {
  if (!is_inexact(x.dtype())) return vector_norm(astype(x, DType::float64), order, axes, keepdims);
  if (axes) normalize_axes("norm", *axes, x.ndim());  // A sum lets a scalar have an axis 0.
  ReduceOptions options{.axes = axes, .keepdims = keepdims};
  if (order == 2) return root_of(sum(squared_magnitude(x), options), order);
  if (order == 0) {
    options.dtype = real_dtype(x.dtype());
    return sum(apply<"not_equal">({x, Number(0)}), options);
  }
  const Array magnitudes = apply<"absolute">({x});
  if (order == 1) return sum(magnitudes, options);
  if (order == -infinity) return min(magnitudes, options);
  if (order == infinity) {
    options.initial = Number(0);
    return max(magnitudes, options);
  }
  return root_of(sum(apply<"power">({magnitudes, Number(order)}), options), order);
}

}  // namespace plait::linalg

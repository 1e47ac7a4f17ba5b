/// Sums of exponentials, shifted so that they can't overflow.
#include <limits>

#include "array/elementwise.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/views.h"

namespace plait::nn {
namespace {

/// The maximum, as a constant: any shift gives the same result, so its derivative cancels.
Array peak(const Array& x, const std::optional<Dims>& axes) {
  const ReduceOptions along{.axes = axes, .keepdims = true};
  return x.size() == 0 ? sum(without_derivatives(x), along) : max(without_derivatives(x), along);
}

}  // namespace

Array finite_peak(const Array& x, const std::optional<Dims>& axes) {
  const Array highest = peak(x, axes);
  return where(apply<"absolute">({highest}) < std::numeric_limits<double>::infinity(), highest, 0);
}

Array softmax(const Array& input, const Dims& axes) {
  const auto [x, dtype] = widen("softmax", input);
  const Array powers = apply<"exp">({x - peak(x, axes)});
  return as_type(powers / sum(powers, {.axes = axes, .keepdims = true}), dtype);
}

Array log_softmax(const Array& input, const Dims& axes) {
  const auto [x, dtype] = widen("log_softmax", input);
  const Array shifted = x - peak(x, axes);
  const Array total = sum(apply<"exp">({shifted}), {.axes = axes, .keepdims = true});
  return as_type(shifted - apply<"log">({total}), dtype);
}

Array logsumexp(const Array& input, const std::optional<Dims>& axes, bool keepdims) {
  const auto [x, dtype] = widen("logsumexp", input);
  const Array shift = finite_peak(x, axes);
  const Array total = sum(apply<"exp">({x - shift}), {.axes = axes, .keepdims = keepdims});
  return as_type(apply<"log">({total}) + reshape(shift, total.shape()), dtype);
}

}  // namespace plait::nn

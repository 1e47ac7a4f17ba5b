/// Layers that give their input a mean of 0 and a variance of 1, and then scale and shift it.
#include <algorithm>
#include <numeric>

#include "array/elementwise.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait::nn {
namespace {

struct Moments {
  Array mean, deviations, variance;
};

Moments moments_of(const Array& x, const Dims& axes) {
  const ReduceOptions along{.axes = axes, .keepdims = true};
  const Array centre = mean(x, along);
  const Array deviations = x - centre;
  return {centre, deviations, mean(apply<"square">({deviations}), along)};
}

Dims axes_from(int first, int ndim) {
  Dims axes(ndim - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Array spread(const Array& variance, const Real& eps) { return apply<"sqrt">({variance + eps}); }

/// A vector with a value for each channel of `x`, shaped to broadcast against it.
MaybeArray per_channel(std::string_view name, const MaybeArray& vector, const Array& x) {
  if (!vector) return std::nullopt;
  Dims shape(x.ndim() - 1, 1);
  shape[0] = x.shape()[1];
  return reshape(parameter("batch_norm", name, *vector, {shape[0]}, x.dtype()), shape);
}

void check_updatable(const Array& running) {
  if (!is_floating(running.dtype())) {
    throw TypeError("batch_norm: the running statistics are updated in place, so they must be ",
                    "floating arrays, found ", running.dtype());
  }
  if (!running.is_writable()) throw ValueError("batch_norm: the running statistics are read-only");
}

void follow(const Array& running, const Array& current, const Real& momentum) {
  assign(running, momentum.complement() * running + momentum * ravel(without_derivatives(current)));
}

/// The batch's moments, towards which it moves the running ones. If one can't move, none does.
Moments learn_moments(const Array& x, const RunningStatistics& running) {
  Dims axes = axes_from(1, x.ndim());
  axes[0] = 0;
  const int64_t count = element_count(x.shape(), ~axis_bit(1) & all_axes(x.ndim()));
  if (count < 2) {
    throw ValueError("batch_norm: training needs two or more values per channel, found shape ",
                     x.shape());
  }
  Moments moments = moments_of(x, axes);
  if (!running.mean) return moments;
  check_updatable(*running.mean);
  check_updatable(*running.variance);
  const double unbiasing = static_cast<double>(count) / static_cast<double>(count - 1);
  follow(*running.mean, moments.mean, running.momentum);
  follow(*running.variance, moments.variance * unbiasing, running.momentum);
  return moments;
}

}  // namespace

Array layer_norm(const Array& input, const Dims& shape, const Affine& affine, const Real& eps) {
  constexpr std::string_view layer = "layer_norm";
  const auto [x, dtype] = widen(layer, input);
  const int first = x.ndim() - shape.size();
  if (shape.empty() || first < 0 ||
      !std::equal(shape.begin(), shape.end(), x.shape().begin() + first)) {
    throw ValueError(layer, ": normalized_shape ", shape, " must be one or more of the last axes ",
                     "of the input, which has shape ", x.shape());
  }
  const Moments moments = moments_of(x, axes_from(first, x.ndim()));
  Array y = moments.deviations * (1 / spread(moments.variance, eps));
  if (affine.weight) y = y * parameter(layer, "a weight", *affine.weight, shape, x.dtype());
  if (affine.bias) y = y + parameter(layer, "a bias", *affine.bias, shape, x.dtype());
  return as_type(y, dtype);
}

Array batch_norm(const Array& input, const RunningStatistics& running, const Affine& affine,
                 bool training, const Real& eps) {
  const auto [x, dtype] = widen("batch_norm", input);
  if (x.ndim() < 2) {
    throw ValueError("batch_norm: expected (batch, channels, ...), found shape ", x.shape());
  }
  if (running.mean.has_value() != running.variance.has_value() || (!running.mean && !training)) {
    throw ValueError("batch_norm: give running_mean and running_var or, in training, neither");
  }
  const MaybeArray weight = per_channel("a weight", affine.weight, x);
  const MaybeArray bias = per_channel("a bias", affine.bias, x);
  const MaybeArray centre = per_channel("running_mean", running.mean, x);
  const MaybeArray variance = per_channel("running_var", running.variance, x);

  const Moments moments =
      training ? learn_moments(x, running) : Moments{*centre, x - *centre, *variance};
  const Array y =
      moments.deviations * ((weight ? Real(*weight) : 1) / spread(moments.variance, eps));
  return as_type(bias ? y + *bias : y, dtype);
}

}  // namespace plait::nn

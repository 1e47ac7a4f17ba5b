/// The loss of a classifier.
#include <algorithm>
#include <limits>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/taking.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr std::string_view layer = "cross_entropy";

/// Each target's loss, and how much it counts towards the mean.
struct Losses {
  Array values, shares;
};

Array sum_over_classes(const Array& x) { return sum(x, {.axes = Dims{-1}}); }

Number number_in(const Array& scalar) { return concrete_number(scalar, layer, Reading::decision); }

void check_target(const Array& target, const Dims& shape, int class_axis) {
  Dims index_shape = shape;
  index_shape.erase(class_axis);
  if (is_floating(target.dtype()) && target.shape() == shape) return;
  if (is_integer(target.dtype()) && target.shape() == index_shape) return;
  throw ValueError(layer, ": an input of shape ", shape, " needs a target of integer indices of ",
                   "shape ", index_shape, " or of floating probabilities of shape ", shape,
                   ", found ", target.dtype(), " of shape ", target.shape());
}

void check_labels(const Array& labels, const Array& is_stray, int64_t classes) {
  if (is_abstract(is_stray) || number_in(any(is_stray)).integer() == 0) return;
  throw IndexError(layer, ": target ", number_in(take(labels, argmax(is_stray))),
                   " is out of bounds for ", classes, " classes");
}

Array smoothed(const Array& losses, const Array& surprises, const Real& smoothing) {
  if (smoothing.known() == 0) return losses;
  const Array uniform = where(0 < smoothing, smoothing * mean(surprises, {.axes = Dims{-1}}), 0);
  return smoothing.complement() * losses + uniform;
}

Losses of_probabilities(const Array& surprises, const Array& probabilities, const Real& smoothing) {
  const Array losses = smoothed(sum_over_classes(probabilities * surprises), surprises, smoothing);
  return {losses, full_like(losses, Number(1))};
}

Losses of_labels(const Array& surprises, const Array& labels, const MaybeArray& weights,
                 const LossOptions& options) {
  const int64_t classes = surprises.shape().back();
  const Array counts = apply<"not_equal">({labels, Number(options.ignore_index)});
  const Array is_outside = apply<"logical_or">({labels < 0, classes <= labels});
  const Array is_stray = apply<"logical_and">({counts, is_outside});
  check_labels(labels, is_stray, classes);

  // Unlike indexing, a comparison fuses with the softmax, and so does its gradient.
  const Array is_target = equal(expand_dims(labels, {-1}), positions(classes));
  const Array chosen = sum_over_classes(where(is_target, surprises, 0));
  const Array losses = smoothed(chosen, surprises, options.label_smoothing);
  const Array shares =
      weights ? sum_over_classes(where(is_target, *weights, 0)) : full_like(losses, Number(1));
  const Array marked = where(is_stray, std::numeric_limits<double>::quiet_NaN(), losses);
  return {where(counts, marked, 0), where(counts, shares, 0)};
}

Array reduced(const Losses& losses, std::string_view reduction) {
  if (reduction == "none") return losses.values;
  if (reduction == "sum") return sum(losses.values);
  if (reduction == "mean") return sum(losses.values) / sum(losses.shares);
  throw ValueError(layer, ": reduction must be 'none', 'mean' or 'sum', found '", reduction, "'");
}

}  // namespace

Array cross_entropy(const Array& input, const Array& target, const LossOptions& options) {
  const auto [logits, dtype] = widen(layer, input);
  check_real(layer, target);
  check_probability(layer, "label_smoothing", options.label_smoothing);
  if (logits.ndim() == 0) {
    throw ValueError(layer, ": the input needs an axis of classes, found shape ()");
  }
  const int class_axis = std::min(1, logits.ndim() - 1);
  check_target(target, logits.shape(), class_axis);
  const auto classes_last = [&](const Array& x) { return moveaxis(x, {class_axis}, {-1}); };

  Array surprises = apply<"negative">({log_softmax(classes_last(logits), {-1})});
  MaybeArray weights;
  if (options.weight) {
    const Dims shape{logits.shape()[class_axis]};
    weights = parameter(layer, "a weight", *options.weight, shape, logits.dtype());
    surprises = surprises * *weights;
  }
  const Losses losses =
      is_floating(target.dtype())
          ? of_probabilities(surprises, as_type(classes_last(target), logits.dtype()),
                             options.label_smoothing)
          : of_labels(surprises, target, weights, options);
  return as_type(reduced(losses, options.reduction), dtype);
}

}  // namespace plait::nn

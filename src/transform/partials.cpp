#include "transform/partials.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/scan.h"
#include "array/reduction.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "ops/derivative.h"

namespace plait {
namespace {

/// An input without its repeats, so that a formula does no work for them, and a constant exponent
/// is seen to be one.
Array compact(const Array& array) {
  Layout layout = without_repeats(array.layout());
  return array.view(layout.size() == 1 ? Layout{{}, {}, layout.offset} : std::move(layout));
}

/// Ties share equally. A NaN is the extreme wherever there is one.
Array share_of_extreme(Trace& step) {
  const Array x = step.inputs[0].value();
  const Array wins =
      apply<"logical_or">({apply<"equal">({x, result_of(step)}), apply<"isnan">({x})});
  const DType real = real_dtype(promote(x.dtype(), DType::float32));
  const Array weights = astype(wins, real);
  return apply<"divide">({weights, sum_along(weights, step.axes)});
}

/// For each element, the product of the others that it is reduced with. It takes no division, which
/// would go wrong at zero.
Array product_of_others(const Array& x, AxisMask axes) {
  Dims reduced;
  Dims last;
  Dims flat_shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    has_axis(axes, axis) ? reduced.push_back(axis) : flat_shape.push_back(x.shape()[axis]);
  }
  for (int axis = flat_shape.size(); axis < x.ndim(); ++axis) last.push_back(axis);
  const int axis = flat_shape.size();
  flat_shape.push_back(element_count(x.shape(), axes));

  const Array moved = moveaxis(x, reduced, last);
  const Array flat = reshape(moved, flat_shape);
  const Array before = cumprod(shifted(flat, axis, 1), axis);
  const Array after = flip(cumprod(shifted(flip(flat, Dims{axis}), axis, 1), axis), Dims{axis});
  return moveaxis(reshape(apply<"multiply">({before, after}), moved.shape()), last, reduced);
}

}  // namespace

Factor partial(Trace& step, int input) {
  const Op& operation = *step.op;
  if (&operation == &op<"sum">()) return Number(1.0);
  if (&operation == &op<"prod">()) return product_of_others(step.inputs[0].value(), step.axes);
  if (&operation == &op<"min">() || &operation == &op<"max">()) return share_of_extreme(step);

  const DType dtype = step.inputs[input].dtype;
  const Derivative* const derivative = derivative_of(operation, is_complex(dtype));
  if (derivative == nullptr || (is_complex(dtype) && !derivative->holds_for_complex)) {
    throw TypeError("there is no derivative rule for ", operation.name, " of ", dtype,
                    ". Give it one with plait.custom_vjp, or use plait.stop_gradient.");
  }
  return value_of(*derivative->partials[input], [&](const Formula& leaf) {
    return leaf.kind == Formula::Kind::result ? result_of(step)
                                              : compact(step.inputs[leaf.input].value());
  });
}

std::optional<Array> chain(const Array& change, const Factor& factor) {
  if (const auto* array = std::get_if<Array>(&factor)) return apply<"chain">({change, *array});
  const auto& number = std::get<Number>(factor);
  if (number.complex() == 0.0) return std::nullopt;
  return number.complex() == 1.0 ? change : apply<"multiply">({change, number});
}

Array conjugate(const Array& array) {
  return is_complex(array.dtype()) ? apply<"conjugate">({array}) : array;
}

Factor conjugate(const Factor& factor) {
  if (const auto* array = std::get_if<Array>(&factor)) return conjugate(*array);
  const auto& number = std::get<Number>(factor);
  return is_complex(number.kind()) ? Number(std::conj(number.complex())) : number;
}

Array sum_along(const Array& array, AxisMask axes) {
  Dims list;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (has_axis(axes, axis)) list.push_back(axis);
  }
  return sum(array, {.axes = list, .keepdims = true});
}

Array result_of(Trace& step) {
  return traced_array(step.kept->node(), &step, step.layout, step.dtype);
}

Array shifted(const Array& array, int axis, const Number& first) {
  const int64_t length = array.shape()[axis];
  Array result = full_like(array, first);
  if (length > 1) assign(slice(result, axis, 1, length), slice(array, axis, 0, length - 1));
  return result;
}

}  // namespace plait

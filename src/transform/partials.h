/// Evaluates the factors of the chain rule for element-wise operations and reductions.
#pragma once

#include <optional>

#include "array/functions/formulas.h"
#include "array/tracing/trace.h"

namespace plait {

/// How fast an element of a step's result moves with the element of one input that feeds it. It
/// broadcasts to that input's shape. Raises TypeError for an operation with no rule.
Factor partial(Trace& step, int input);

/// `change * factor`, where zero times anything is zero. Nothing, if the factor is plainly zero.
std::optional<Array> chain(const Array& change, const Factor& factor);

Array conjugate(const Array& array);
Factor conjugate(const Factor& factor);

/// The sum along `axes`, which keep a length of 1.
Array sum_along(const Array& array, AxisMask axes);

/// The kept result of a step.
Array result_of(Trace& step);

/// Along `axis`, each element's predecessor, with `first` for the first.
Array shifted(const Array& array, int axis, const Number& first);

}  // namespace plait

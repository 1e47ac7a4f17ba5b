/// Evaluates the formulas of partial derivatives on arrays, and the recurrences that they lead to.
#pragma once

#include <variant>

#include "array/number.h"
#include "base/function_ref.h"
#include "ops/derivative.h"

namespace plait {

using Factor = std::variant<Number, Array>;

/// `leaf` gives the arrays for the formulas that stand for an input or for the result.
Factor value_of(const Formula& formula, FunctionRef<Array(const Formula&)> leaf);

inline Operand as_operand(const Factor& factor) {
  return std::visit([](const auto& held) { return Operand(held); }, factor);
}

/// Solves `r[i] = factors[i] * r[i - 1] + terms[i]` along an axis, doubling its reach at each step.
/// Unlike a formula that divides by the factors, it is right at zeros, to any order.
Array solve_recurrence(const Array& factors, const Array& terms, int axis);

/// Elements `begin` to `end` along `axis`, as a view.
Array slice(const Array& array, int axis, int64_t begin, int64_t end);

}  // namespace plait

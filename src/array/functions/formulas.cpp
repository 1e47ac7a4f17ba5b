#include "array/functions/formulas.h"

#include <vector>

#include "array/elementwise.h"
#include "array/write.h"

namespace plait {

// NOLINTNEXTLINE(misc-no-recursion): a formula is a few calls deep
Factor value_of(const Formula& formula, FunctionRef<Array(const Formula&)> leaf) {
  if (formula.kind == Formula::Kind::constant) {
    return formula.constant.imag() == 0 ? Number(formula.constant.real())
                                        : Number(formula.constant);
  }
  if (formula.kind != Formula::Kind::call) return leaf(formula);
  std::vector<Factor> values;
  values.reserve(formula.operands.size());
  for (const auto& operand : formula.operands) values.push_back(value_of(*operand, leaf));
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (const Factor& value : values) operands.push_back(as_operand(value));
  return plait::apply(*formula.op, std::span<const Operand>(operands));
}

Array solve_recurrence(const Array& factors, const Array& terms, int axis) {
  const Array products = copy(factors);
  Array sums = copy(terms);
  const int64_t length = terms.shape()[axis];
  for (int64_t reach = 1; reach < length; reach *= 2) {
    const auto later = [&](const Array& array) { return slice(array, axis, reach, length); };
    const auto earlier = [&](const Array& array) { return slice(array, axis, 0, length - reach); };
    assign(later(sums),
           apply<"add">({later(sums), apply<"chain">({later(products), earlier(sums)})}));
    assign(later(products), apply<"chain">({later(products), earlier(products)}));
  }
  return sums;
}

Array slice(const Array& array, int axis, int64_t begin, int64_t end) {
  Layout layout = array.layout();
  layout.offset += begin * layout.strides[axis];
  layout.shape[axis] = end - begin;
  return array.view(std::move(layout));
}

}  // namespace plait

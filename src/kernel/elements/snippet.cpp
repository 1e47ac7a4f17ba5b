#include "kernel/elements/snippet.h"

#include <algorithm>
#include <cctype>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/fold.h"
#include "array/primitive.h"
#include "base/error.h"
#include "kernel/elements/operations.h"
#include "plan/loop.h"

namespace plait::kernel {
namespace {

using Variable = Scope::Variable;

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

Array with_type(const Array& array, DType dtype) {
  if (array.dtype() == dtype) return array;
  return astype(array.view(without_repeats(array.layout())), dtype);
}

}  // namespace

Snippet::Snippet(std::shared_ptr<const Setting> setting, std::string part, std::string statements)
    : setting_(std::move(setting)), part_(std::move(part)), statements_(std::move(statements)) {
  const std::string text = concat(statements_, " ", setting_->preamble);
  for (auto next = text.begin(); next != text.end();) {
    const auto first = std::find_if(next, text.end(), is_in_word);
    next = std::find_if_not(first, text.end(), is_in_word);
    words_.emplace(first, next);
  }
}

Snippet Snippet::expression(std::shared_ptr<const Setting> setting, std::string part,
                            std::string_view text) {
  return {std::move(setting), std::move(part), concat(result_name, " = (", text, "\n)")};
}

const Op& Snippet::compiled(const Scope& scope, std::string_view result, const Snippet* identity) {
  std::string key = concat(result, identity != nullptr ? "/" : "=");
  for (const Scope::Type& type : scope.types) key += static_cast<char>(type.dtype);
  for (const Variable& variable : scope.variables) {
    key.append(variable.name)
        .append({variable.value ? '+' : '-', static_cast<char>(variable.dtype)});
  }
  if (const auto known = by_types_.find(key); known != by_types_.end()) return *known->second;
  const Op& made = identity != nullptr ? reduction_from(*this, *identity, scope)
                                       : operation_from(*this, scope, result);
  by_types_.emplace(std::move(key), &made);
  return made;
}

Array Snippet::run(const Scope& scope, std::string_view result, const Dims& shape) {
  Scope used{scope.types, {}};
  for (const Variable& variable : scope.variables) {
    if (variable.name == result || mentions(variable.name)) used.variables.push_back(variable);
  }
  // An operation takes its shape from an input.
  if (std::ranges::none_of(used.variables, [](const Variable& x) { return x.value.has_value(); })) {
    used.variables.push_back({"_unused", DType::boolean, zeros({}, DType::boolean)});
  }

  std::vector<Array> inputs;
  for (const Variable& variable : used.variables) {
    if (!variable.value) continue;
    const Array value = with_type(*variable.value, computed_type(variable.dtype));
    inputs.push_back(value.view(broadcast_layout(value.layout(), shape)));
  }
  if (std::ssize(inputs) > plan::max_step_inputs) {
    throw ValueError(setting_->name, ": its ", part_, " reads ", inputs.size(),
                     " values, and the most is ", plan::max_step_inputs);
  }
  const DType dtype = std::ranges::find(used.variables, result, &Variable::name)->dtype;
  const DType computed = computed_type(dtype);
  std::vector<const Layout*> layouts;
  layouts.reserve(inputs.size());
  for (const Array& input : inputs) layouts.push_back(&input.layout());
  check_allocation(shape, computed);
  const Array values = primitive(compiled(used, result), inputs, computed,
                                 packed_layout(shape, itemsize(computed), agreed_order(layouts)));
  return dtype == computed ? values : astype(values, dtype);
}

Array Snippet::evaluate(Scope scope, DType dtype, const Dims& shape) {
  scope.variables.push_back({result_name, dtype});
  return run(scope, result_name, shape);
}

Array Snippet::fold(const Scope& types, Snippet& identity, const Array& values, AxisMask axes) {
  const DType dtype = values.dtype();
  if (values.size() == 0)
    return identity.evaluate(types, dtype, folded_layout(values, axes, dtype).shape);
  if (axes == 0) return values;
  const Scope operands{types.types,
                       {{"a", dtype, values}, {"b", dtype, values}, {result_name, dtype}}};
  return plait::fold(compiled(operands, result_name, &identity), values, axes);
}

}  // namespace plait::kernel

#include "kernel/elements/snippet.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/evaluation/fold.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/views.h"
#include "base/error.h"
#include "kernel/elements/gpu/operations.h"
#include "kernel/elements/operations.h"
#include "plan/loop.h"

namespace plait::kernel {
namespace {

using Role = Scope::Role;
using Variable = Scope::Variable;

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

Array with_type(const Array& array, DType dtype) {
  if (array.dtype() == dtype) return array;
  return astype(array.view(without_repeats(array.layout())), dtype);
}

/// The built-in sum is quicker, since compiled loops can take it in.
bool is_plain_sum(const Snippet& combine, const Snippet& identity) {
  const auto says = [](const Snippet& snippet, std::string_view text) {
    std::string own = snippet.statements();
    std::erase_if(own, [](unsigned char letter) { return std::isspace(letter) != 0; });
    return own == concat(Snippet::result_name, "=(", text, ")");
  };
  return says(combine, "a+b") && (says(identity, "0") || says(identity, "0.0"));
}

gpu::Gpu& as_gpu(Device& device, std::string_view kernel) {
  if (auto* const found = dynamic_cast<gpu::Gpu*>(&device)) return *found;
  throw TypeError(kernel, " can't be compiled for ", device.name());
}

const Variable& named(const Scope& scope, std::string_view name) {
  return *std::ranges::find(scope.variables, name, &Variable::name);
}

bool has_raw(const Scope& scope) { return std::ranges::any_of(scope.variables, &Variable::is_raw); }

Array spread(const Array& value, DType dtype, const Dims& shape) {
  const Array converted = with_type(value, computed_type(dtype));
  return converted.view(broadcast_layout(converted.layout(), shape));
}

/// A variable's elements in C order, either consecutive or all at one address.
Array in_a_row(const Variable& variable, const Array& value, const Dims& shape) {
  const Array whole = spread(value, variable.dtype, variable.is_raw() ? value.shape() : shape);
  const Array row = reshape(whole, {whole.size()});
  return row.strides()[0] == 0 && !variable.is_raw() ? row : ravel(row);
}

}  // namespace

Snippet::Snippet(std::shared_ptr<const Setting> setting, std::string part, std::string statements)
    : setting_(std::move(setting)), part_(std::move(part)), statements_(std::move(statements)) {
  std::string text = concat(statements_, " ", setting_->preamble);
  for (const std::string& option : setting_->options) text += concat(" ", option);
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
  Device* const device = default_device();
  std::string key =
      concat(device != nullptr ? device->name() : "", " ", result, identity != nullptr ? "/" : "=");
  for (const Scope::Type& type : scope.types) key += static_cast<char>(type.dtype);
  for (const Variable& variable : scope.variables) {
    key.append(variable.name)
        .append({variable.value ? '+' : '-', static_cast<char>(variable.dtype)});
  }
  if (const auto known = by_types_.find(key); known != by_types_.end()) return *known->second;
  const auto make = [&](auto&... gpu) -> const Op& {
    if (identity != nullptr) return reduction_from(gpu..., *this, *identity, scope);
    return has_raw(scope) ? raw_loop_from(gpu..., *this, scope, result)
                          : operation_from(gpu..., *this, scope, result);
  };
  const Op& made = device != nullptr ? make(as_gpu(*device, setting_->name)) : make();
  by_types_.emplace(std::move(key), &made);
  return made;
}

Array Snippet::run(const Scope& scope, std::string_view result, const Dims& shape) {
  Scope used{scope.types, {}};
  for (const Variable& variable : scope.variables) {
    if (variable.name == result || mentions(variable.name)) used.variables.push_back(variable);
  }
  const DType dtype = named(used, result).dtype;
  check_allocation(shape, computed_type(dtype));
  const Array values = has_raw(used) ? run_raw(std::move(used), result, shape)
                                     : run_fused(std::move(used), result, shape);
  return as_type(values, dtype);
}

Array Snippet::run_fused(Scope used, std::string_view result, const Dims& shape) {
  // An operation takes its shape and its device from an input.
  const auto is_here = [](const Variable& x) {
    return x.value && (default_device() == nullptr || x.value->device() != nullptr);
  };
  if (std::ranges::none_of(used.variables, is_here)) {
    used.variables.push_back({"_unused", DType::boolean, zeros({}, DType::boolean)});
  }
  std::vector<Array> inputs;
  for (const Variable& variable : used.variables) {
    if (variable.value) inputs.push_back(spread(*variable.value, variable.dtype, shape));
  }
  check_count(inputs.size());
  std::vector<const Layout*> layouts;
  layouts.reserve(inputs.size());
  for (const Array& input : inputs) layouts.push_back(&input.layout());
  const DType dtype = computed_type(named(used, result).dtype);
  return primitive(compiled(used, result), inputs, dtype,
                   packed_layout(shape, itemsize(dtype), agreed_order(layouts)));
}

Array Snippet::run_raw(Scope used, std::string_view result, const Dims& shape) {
  // The loop counts for itself, and needs its first input only for the length.
  const auto is_position = [](const Variable& x) { return x.role == Role::position; };
  const bool is_named = std::erase_if(used.variables, is_position) > 0;
  used.variables.insert(used.variables.begin(), {is_named ? "i" : "_unused", DType::int64,
                                                 zeros({}, DType::int64), Role::position});
  std::vector<Array> inputs;
  for (const Variable& variable : used.variables) {
    if (variable.value) inputs.push_back(in_a_row(variable, *variable.value, shape));
  }
  check_count(inputs.size());
  const Variable& output = named(used, result);
  const Dims& own = output.is_raw() && output.value ? output.value->shape() : shape;
  const DType dtype = computed_type(output.dtype);
  const Layout row = c_layout({element_count(own)}, itemsize(dtype));
  return reshape(primitive(compiled(used, result), inputs, dtype, row), own);
}

void Snippet::check_count(size_t inputs) const {
  if (std::cmp_less_equal(inputs, plan::max_step_inputs)) return;
  throw ValueError(setting_->name, ": its ", part_, " reads ", inputs, " values, and the most is ",
                   plan::max_step_inputs);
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
  if (is_plain_sum(*this, identity) && dtype >= DType::int64)
    return plait::fold(op<"sum">(), values, axes);
  const Scope operands{types.types,
                       {{"a", dtype, values}, {"b", dtype, values}, {result_name, dtype}}};
  return plait::fold(compiled(operands, result_name, &identity), values, axes);
}

}  // namespace plait::kernel

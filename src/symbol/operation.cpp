#include "symbol/operation.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "base/error.h"
#include "io/json.h"
#include "symbol/symbol.h"

namespace plait::sym {
namespace {

Parameter::Takes what_it_takes(std::string_view type) {
  if (type.starts_with("Array")) return Parameter::Takes::array;
  if (type.starts_with("list[Array")) return Parameter::Takes::arrays;
  return type == Symbol::type_key ? Parameter::Takes::subgraph : Parameter::Takes::option;
}

/// A function with no result is called for its writes, and `empty` shows what memory last held.
bool is_pure(std::string_view name, const PlaitSignature& signature) {
  return std::string_view(signature.result_type) != "None" && name != "empty" &&
         name != "empty_like";
}

std::optional<Operation> examine(std::string_view name) {
  if (name.find('\0') != std::string_view::npos) return std::nullopt;
  const std::optional<ffi::Function> function = ffi::find_function(concat("op.", name));
  if (!function) return std::nullopt;
  const PlaitSignature& signature = function->signature();
  if (signature.parameter_count == PLAIT_VARIADIC || !is_pure(name, signature)) return std::nullopt;

  const std::string_view result = signature.result_type;
  Operation operation{std::string(name), *function, {}, result.starts_with("list[")};
  for (const PlaitParameter& given : std::span(signature.parameters, signature.parameter_count)) {
    if (given.name == nullptr) return std::nullopt;
    operation.parameters.push_back({given.name, what_it_takes(given.type), std::nullopt});
    if (given.default_value == nullptr) continue;
    operation.parameters.back().default_value.emplace(ffi::AnyView(*given.default_value));
  }
  return operation;
}

}  // namespace

std::optional<int> Operation::find(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  return static_cast<int>(found - parameters.begin());
}

int Operation::position_of(std::string_view parameter) const {
  if (const std::optional<int> position = find(parameter)) return *position;
  std::string names;
  for (const Parameter& each : parameters) names += concat(names.empty() ? "" : ", ", each.name);
  throw TypeError(name, " has no argument ", io::quote(parameter), "; it takes ", names);
}

const Operation* find_operation(std::string_view name) {
  static auto& known = *new std::map<std::string, Operation, std::less<>>;
  if (const auto entry = known.find(name); entry != known.end()) return &entry->second;
  std::optional<Operation> operation = examine(name);
  return operation ? &known.emplace(name, *std::move(operation)).first->second : nullptr;
}

const Operation& operation_named(std::string_view name) {
  if (const Operation* operation = find_operation(name)) return *operation;
  throw ValueError(
      "unknown operation ", io::quote(name),
      ": a symbol can call only the pure array operations that are registered as op.*");
}

}  // namespace plait::sym

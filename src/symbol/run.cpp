#include "symbol/run.h"

#include <exception>

#include "array/abi/registration.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/tracing/dry_run.h"
#include "base/linalg_error.h"
#include "ffi/errors.h"

namespace plait::sym {
namespace {

using ffi::Any;

/// During inference, an array that is too large to compute with becomes hollow.
Any affordable(Any value) {
  BoundedDryRun* const dry_run = BoundedDryRun::current();
  const Array* const array = dry_run != nullptr ? array_in(value) : nullptr;
  if (array == nullptr || is_hollow(*array) || dry_run->affords(array->size(), array->dtype())) {
    return value;
  }
  return dry_run->hollow(array->shape(), array->dtype());
}

Any value_of(const Argument& argument, std::span<const Any> inputs) {
  if (const auto* input = argument.get_if<Argument::Input>()) {
    return affordable(inputs[input->position]);
  }
  if (const auto* constant = argument.get_if<Argument::Constant>()) {
    // A result may be a view of it, and may be written to.
    const Array* const array = array_in(constant->value);
    return array != nullptr ? affordable(to_default_device(copy(*array))) : constant->value;
  }
  std::vector<Any> items;
  for (const Argument& item : *argument.get_if<Argument::List>()) {
    items.push_back(value_of(item, inputs));
  }
  return ffi::List::tuple(items);
}

/// As "float32 (2, 3)", for an array or for those in a list. It is empty if there are none.
std::string describe_arrays(const Any& value) {
  constexpr size_t longest = 200;
  if (const Array* array = array_in(value)) return concat(array->dtype(), " ", array->shape());
  const std::optional<ffi::List> list = value.try_as<ffi::List>();
  if (!list) return {};
  std::string text;
  for (const Any& item : *list) {
    if (text.size() > longest) return concat("[", text, ", ...]");
    const std::string one = describe_arrays(item);
    if (!one.empty()) text += concat(text.empty() ? "" : ", ", one);
  }
  return text.empty() ? text : concat("[", text, "]");
}

std::string describe_call(const Node& node, std::span<const Any> arguments) {
  std::string given;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string arrays = describe_arrays(arguments[i]);
    if (arrays.empty()) continue;
    given += concat(given.empty() ? ", given " : " and ", node.operation->parameters[i].name, " = ",
                    arrays);
  }
  return concat(node, given, ": ");
}

/// Raises the error again as what it was, and says where unless it is the host's own.
[[noreturn]] void blame(const std::string& place, const ffi::Error& error) {
  const std::exception_ptr original = ffi::original_exception(error.raw());
  if (!original) throw ffi::Error(error.raw().kind, place + error.what(), {});
  try {
    std::rethrow_exception(original);
  } catch (const LinAlgError& own) {
    throw LinAlgError(place, own.what());
  } catch (const NeedsValues& own) {
    throw NeedsValues(place, own.what());
  } catch (const Error& own) {
    throw Error(own.kind(), place + own.what());
  }
}

Any call_operation(const Node& node, std::span<const Any> arguments) {
  try {
    return node.operation->function.call(arguments);
  } catch (const ffi::TypeError& error) {
    if (error.raw().origin == nullptr)
      throw TypeError(describe_call(node, arguments), error.what());
    blame(describe_call(node, arguments), error);
  } catch (const ffi::Error& error) {
    blame(describe_call(node, arguments), error);
  }
}

Array as_declared(const Node& variable, const Array& array) {
  const auto& [shape, dtype] = variable.declared;
  if (shape && !unify(*shape, array.shape())) {
    throw ValueError(variable, " has shape ", describe_shape(*shape), ", but was given ",
                     array.shape());
  }
  if (!dtype || *dtype == array.dtype()) return array;
  if (!can_cast(array.dtype(), *dtype, Casting::same_kind)) {
    throw TypeError(variable, " is ", *dtype, ", but was given ", array.dtype());
  }
  return astype(array, *dtype);
}

Array as_array(const Output& output, const Any& value) {
  const std::optional<OwnedOperand> operand = value.try_as<OwnedOperand>();
  if (!operand) throw TypeError(*output.node, " gave ", value.description(), ", not an array");
  if (const auto* array = std::get_if<Array>(&operand->value)) return *array;
  const auto& number = std::get<Number>(operand->value);
  return number.to_array(number.default_dtype());
}

void run_step(const Graph& graph, int position, std::vector<Any>& values) {
  const Graph::Step& step = graph.steps()[position];
  std::vector<Any> inputs;
  inputs.reserve(step.inputs.size());
  for (const int value : step.inputs) inputs.push_back(values[value]);
  for (const int value : step.inputs) {
    if (graph.last_use(value) == position) values[value] = Any();
  }
  int value = step.first_value;
  for (Any& output : call_node(*step.node, inputs)) {
    if (graph.last_use(value) > position) values[value] = std::move(output);
    ++value;
  }
}

}  // namespace

void check_dtypes_agree(const Graph& graph) {
  std::map<int, DType> dtypes;
  for (const Graph::Step& step : graph.steps()) {
    const std::optional<DType> own = step.node->declared.dtype;
    if (!own) continue;
    const DType first = dtypes.try_emplace(step.first_value, *own).first->second;
    if (first != *own) throw ValueError(*step.node, " can't be both ", first, " and ", *own);
  }
}

std::vector<Any> call_node(const Node& node, std::span<const Any> inputs) {
  const Operation& operation = *node.operation;
  std::vector<Any> arguments;
  arguments.reserve(node.arguments.size());
  for (const std::optional<Argument>& given : node.arguments) {
    const Parameter& parameter = operation.parameters[arguments.size()];
    arguments.push_back(given ? value_of(*given, inputs) : *parameter.default_value);
  }
  Any result = call_operation(node, arguments);
  if (!operation.gives_list) return {affordable(std::move(result))};
  const auto list = result.as<ffi::List>();
  if (std::cmp_not_equal(list.size(), node.output_count)) {
    throw ValueError(describe_call(node, arguments), "it gave ", list.size(), " outputs, not ",
                     node.output_count);
  }
  return {list.begin(), list.end()};
}

std::vector<Array> run_in_order(const Symbol& symbol, std::span<const Array> inputs) {
  const Graph& graph = symbol.graph();
  if (inputs.size() != graph.variables().size()) {
    throw ValueError("the graph takes ", graph.variables().size(), " arrays, not ", inputs.size());
  }
  OperandDevices devices("running a symbol");
  for (const Array& input : inputs) devices.add(input);
  const OnDevice there(devices.common());

  std::vector<Any> values(graph.value_count());
  for (size_t i = 0; i < inputs.size(); ++i) values[graph.variables()[i].value] = inputs[i];
  // All are checked before any state is written.
  check_dtypes_agree(graph);
  for (const Graph::Step& step : graph.steps()) {
    if (!step.node->is_variable()) continue;
    Any& value = values[step.first_value];
    value = as_declared(*step.node, *array_in(value));
  }
  for (int position = 0; position < std::ssize(graph.steps()); ++position) {
    if (!graph.steps()[position].node->is_variable()) run_step(graph, position, values);
  }
  std::vector<Array> outputs;
  for (const int value : graph.outputs()) {
    outputs.push_back(as_array(symbol.outputs()[outputs.size()], values[value]));
  }
  return outputs;
}

std::vector<Array> run(const Symbol& symbol, const Bindings& inputs, const Bindings& parameters) {
  const Graph& graph = symbol.graph();
  for (const auto& [name, array] : inputs) graph.variable_named(name);
  std::vector<Array> arrays;
  std::vector<std::string_view> missing;
  for (const Graph::Variable& variable : graph.variables()) {
    const Bindings& source = inputs.contains(variable.name) ? inputs : parameters;
    const auto entry = source.find(variable.name);
    entry != source.end() ? arrays.push_back(entry->second) : missing.push_back(variable.name);
  }
  if (!missing.empty()) throw ValueError("no array was given for ", describe_names(missing));
  return run_in_order(symbol, arrays);
}

std::vector<Array> run(const Symbol& symbol, const Bindings& inputs) {
  return run(symbol, inputs, {});
}

}  // namespace plait::sym

#include "symbol/building.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/abi/registration.h"
#include "array/elementwise.h"
#include "array/tracing/tracing.h"
#include "io/json.h"
#include "symbol/limits.h"
#include "symbol/names.h"
#include "symbol/weights.h"

namespace plait::sym {
namespace {

using ffi::Any;
using Takes = Parameter::Takes;

void check_declared(std::string_view name, const Dims& shape) {
  if (shape.size() > max_ndim || std::ranges::any_of(shape, [](auto n) { return n < any_size; })) {
    throw ValueError("variable ", io::quote(name), " can't have shape ", describe_shape(shape));
  }
}

/// It recurses no deeper than the limit that it upholds.
int subgraph_depth(const Symbol& symbol) {
  int deepest = 0;
  for (const Graph::Step& step : symbol.graph().steps()) {
    for (const std::optional<Argument>& argument : step.node->arguments) {
      const auto* const constant = argument ? argument->get_if<Argument::Constant>() : nullptr;
      const Symbol* const inner = constant != nullptr ? constant->value.object<Symbol>() : nullptr;
      if (inner != nullptr) deepest = std::max(deepest, subgraph_depth(*inner));
    }
  }
  return deepest + 1;
}

class CallBuilder {
 public:
  CallBuilder(const Operation& operation, const CallOptions& options)
      : operation_(operation),
        options_(options),
        layer_(options.opens_inputs ? find_layer(operation) : nullptr),
        given_(operation.parameters.size()) {}

  void give(const NamedValue& argument) {
    if (give_size(argument)) return;
    const Any*& slot = given_[operation_.position_of(argument.name)];
    if (slot != nullptr) refuse(argument.name, "is given twice");
    slot = &argument.value;
  }

  NodeRef finish() {
    node_->operation = &operation_;
    node_->name = choose_name();
    node_->attributes = options_.attributes;
    for (size_t i = 0; i < given_.size(); ++i) {
      node_->arguments.push_back(argument_for(operation_.parameters[i], given_[i]));
    }
    if (weight_shape_) refuse("weight", "is given, so it has sizes of its own; declare those");
    node_->output_count = count_outputs();
    return std::move(node_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(std::string_view parameter, const Parts&... parts) const {
    throw TypeError(operation_.name, ": argument ", io::quote(parameter), " ", parts...);
  }

  bool give_size(const NamedValue& argument) {
    if (layer_ == nullptr) return false;
    const auto size = std::ranges::find(layer_->sizes, argument.name, &Layer::Size::name);
    if (size == layer_->sizes.end()) return false;
    const Dims given = argument.value.try_as<Dims>().value_or(Dims{any_size});
    if ((given.size() != 1 && given.size() != size->axis_count) || std::ranges::min(given) < 0) {
      refuse(argument.name, "must be a size, not ", argument.value.description());
    }
    if (!weight_shape_) std::ranges::fill(weight_shape_.emplace(layer_->weight_ndim), any_size);
    for (int i = 0; i < size->axis_count; ++i) {
      (*weight_shape_)[size->first_axis + i] = given[i % given.size()];
    }
    return true;
  }

  std::string choose_name() const {
    const bool is_given = !options_.name.empty();
    std::string name = is_given ? options_.prefix + options_.name
                                : automatic_name(options_.prefix + operation_.name);
    check_name("a node's name", name);
    if (is_given) reserve_name(operation_.name, name);
    return name;
  }

  bool is_open(const Parameter& parameter) const {
    if (!options_.opens_inputs || parameter.takes != Takes::array) return false;
    if (!parameter.default_value) return true;
    return layer_ != nullptr && (std::ranges::count(layer_->weights, parameter.name) > 0 ||
                                 std::ranges::count(layer_->states, parameter.name) > 0);
  }

  std::optional<Argument> argument_for(const Parameter& parameter, const Any* value) {
    if (value == nullptr && is_open(parameter)) {
      ArrayType type;
      if (parameter.name == "weight") type.shape = std::exchange(weight_shape_, std::nullopt);
      const std::string name = concat(node_->name, "_", parameter.name);
      return input(parameter, *variable(name, std::move(type), options_.attributes));
    }
    const std::optional<Any>& usual = parameter.default_value;
    if (value == nullptr && !usual) refuse(parameter.name, "is missing");
    if (value == nullptr || (value->is_none() && usual && usual->is_none())) return std::nullopt;
    if (parameter.takes == Takes::subgraph) return subgraph(parameter, *value);
    if (const Symbol* all = value->object<Symbol>(); all && parameter.takes == Takes::arrays) {
      Argument::List items;
      for (const Output& output : all->outputs()) items.push_back(input(output));
      return Argument{std::move(items)};
    }
    return convert(parameter, *value, 0);
  }

  Argument subgraph(const Parameter& parameter, const Any& value) const {
    const Symbol* const symbol = value.object<Symbol>();
    if (symbol == nullptr) refuse(parameter.name, "must be a graph, not ", value.description());
    if (subgraph_depth(*symbol) > max_subgraph_depth) {
      throw ValueError("graphs are nested more than ", max_subgraph_depth, " deep");
    }
    return {Argument::Constant{value}};
  }

  Argument input(const Output& output) {
    node_->inputs.push_back(output);
    return {Argument::Input{static_cast<int>(node_->inputs.size()) - 1}};
  }

  Argument input(const Parameter& parameter, const Symbol& symbol) {
    const size_t count = symbol.outputs().size();
    if (count != 1) refuse(parameter.name, "has ", count, " outputs; select one");
    return input(symbol.outputs()[0]);
  }

  Argument convert(const Parameter& parameter, const Any& value, int depth) {
    if (const Symbol* symbol = value.object<Symbol>()) return input(parameter, *symbol);
    const std::optional<ffi::List> list = value.try_as<ffi::List>();
    if (!list) return {Argument::Constant{constant(parameter, value)}};
    if (depth == max_list_depth) {
      throw ValueError(operation_.name, ": lists are nested more than ", max_list_depth, " deep");
    }
    Argument::List items;
    items.reserve(list->size());
    for (const Any& item : *list) items.push_back(convert(parameter, item, depth + 1));
    return {std::move(items)};
  }

  Any constant(const Parameter& parameter, const Any& value) const {
    if (const Array* array = array_in(value)) {
      return copy(concrete(*array, "a symbol's constant", Reading::number), Order::c);
    }
    if (value.kind() == PLAIT_DTYPE) return value.as<DType>();
    if (value.kind() <= PLAIT_FLOAT || value.holds(PLAIT_TYPE_STRING)) return value;
    refuse(parameter.name, "can't be ", value.description());
  }

  std::optional<int64_t> implied_output_count() const {
    constexpr std::array<std::pair<std::string_view, int>, 6> fixed{
        {{"eig", 2}, {"eigh", 2}, {"lstsq", 4}, {"qr", 2}, {"slogdet", 2}, {"svd", 3}}};
    if (!operation_.gives_list) return 1;
    for (const auto& [name, count] : fixed) {
      if (name == operation_.name) return count;
    }
    if (const Argument* sections = node_->argument("sections")) {
      const auto* const count = sections->get_if<Argument::Constant>();
      return count != nullptr ? count->value.try_as<int64_t>() : std::nullopt;
    }
    const Argument* const cuts = node_->argument("cuts");
    const auto* const list = cuts != nullptr ? cuts->get_if<Argument::List>() : nullptr;
    return list != nullptr ? std::optional(std::ssize(*list) + 1) : std::nullopt;
  }

  int count_outputs() const {
    const std::optional<int64_t> implied = implied_output_count();
    if (!implied && !options_.output_count) {
      throw TypeError(operation_.name, ": the number of outputs depends on the input; give it, as ",
                      "in sym.op(\"", operation_.name, "\", ..., num_outputs=2)");
    }
    const int64_t count = implied ? *implied : *options_.output_count;
    if (options_.output_count && *options_.output_count != count) {
      throw ValueError(operation_.name, " has ", count, " outputs, not ", *options_.output_count);
    }
    if (count < 1 || count > max_outputs_of_node) {
      throw ValueError(operation_.name, ": a node has from 1 to ", max_outputs_of_node,
                       " outputs, not ", count);
    }
    return static_cast<int>(count);
  }

  const Operation& operation_;
  const CallOptions& options_;
  const Layer* layer_;
  std::vector<const Any*> given_;
  std::optional<Dims> weight_shape_;
  ffi::Ref<Node> node_ = ffi::make_object<Node>();
};

}  // namespace

SymbolRef variable(std::string name, ArrayType declared, Attributes attributes) {
  check_name("a variable's name", name);
  if (declared.shape) check_declared(name, *declared.shape);
  const ffi::Ref<Node> node = ffi::make_object<Node>();
  node->name = std::move(name);
  node->attributes = std::move(attributes);
  node->declared = std::move(declared);
  return symbol_of(node);
}

SymbolRef call(std::string_view operation, const std::vector<NamedValue>& arguments,
               const CallOptions& options) {
  CallBuilder builder(operation_named(operation), options);
  for (const NamedValue& argument : arguments) builder.give(argument);
  return symbol_of(builder.finish());
}

std::vector<NamedValue> by_position(std::string_view operation, std::span<const Any> values) {
  const std::vector<Parameter>& parameters = operation_named(operation).parameters;
  if (values.size() > parameters.size()) {
    throw TypeError(operation, " takes at most ", parameters.size(), " arguments, not ",
                    values.size());
  }
  std::vector<NamedValue> named;
  named.reserve(values.size());
  for (const Any& value : values) named.push_back({parameters[named.size()].name, value});
  return named;
}

}  // namespace plait::sym

/// The functions of symbol/building.h that make one symbol from others.
#include <algorithm>

#include "base/error.h"
#include "io/json.h"
#include "symbol/building.h"
#include "symbol/names.h"

namespace plait::sym {
namespace {

const Graph::Variable& variable_for(const Symbol& symbol, std::string_view name) {
  const Graph& graph = symbol.graph();
  if (const Graph::Variable* variable = graph.find_variable(name)) return *variable;
  const Node* const head = symbol.head();
  const std::optional<int> input = head != nullptr ? head->input_for(name) : std::nullopt;
  const bool is_open = input && head->inputs[*input].node->is_variable();
  return graph.variable_named(is_open ? head->inputs[*input].node->name : name);
}

/// `change` is given a copy of the head.
template <class Change>
SymbolRef with_head(const Symbol& symbol, std::string_view what, Change change) {
  if (symbol.head() == nullptr) throw ValueError("a group has no ", what, " of its own");
  const ffi::Ref<Node> head = ffi::make_object<Node>(*symbol.head());
  change(*head);
  std::vector<Output> outputs = symbol.outputs();
  for (Output& output : outputs) output.node = head;
  return symbol_of(std::move(outputs));
}

}  // namespace

SymbolRef group(std::span<const SymbolRef> symbols) {
  std::vector<Output> outputs;
  for (const SymbolRef& symbol : symbols) {
    outputs.insert(outputs.end(), symbol->outputs().begin(), symbol->outputs().end());
  }
  return symbol_of(std::move(outputs));
}

SymbolRef compose(const Symbol& symbol, std::span<const Replacement> replacements) {
  const Graph& graph = symbol.graph();
  std::vector<Output> changed(graph.value_count());  // By value. Those with no node stay.
  for (const auto& [name, other] : replacements) {
    Output& slot = changed[variable_for(symbol, name).value];
    if (slot.node) throw ValueError(io::quote(name), " is given twice");
    if (other->outputs().size() != 1) {
      throw ValueError("the symbol for ", io::quote(name), " has ", other->outputs().size(),
                       " outputs; select one");
    }
    slot = other->outputs()[0];
  }
  const auto update = [&](std::vector<Output>& outputs, std::span<const int> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (changed[values[i]].node) outputs[i] = changed[values[i]];
    }
  };
  for (const Graph::Step& step : graph.steps()) {
    if (std::ranges::none_of(step.inputs, [&](int value) { return !!changed[value].node; }))
      continue;
    const ffi::Ref<Node> copy = ffi::make_object<Node>(*step.node);
    update(copy->inputs, step.inputs);
    for (int i = 0; i < copy->output_count; ++i) changed[step.first_value + i] = {copy, i};
  }
  std::vector<Output> outputs = symbol.outputs();
  update(outputs, graph.outputs());
  return symbol_of(std::move(outputs));
}

SymbolRef with_attributes(const Symbol& symbol, const Attributes& attributes) {
  return with_head(symbol, "attributes", [&](Node& head) {
    for (const auto& [key, value] : attributes) head.attributes[key] = value;
  });
}

SymbolRef with_name(const Symbol& symbol, std::string name) {
  check_name("a node's name", name);
  return with_head(symbol, "name", [&](Node& head) { head.name = std::move(name); });
}

}  // namespace plait::sym

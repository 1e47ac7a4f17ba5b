#include "symbol/graph.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "io/json.h"
#include "symbol/gradient.h"
#include "symbol/limits.h"
#include "symbol/weights.h"

namespace plait::sym {
namespace {

/// The positions of the inputs in which a call keeps running statistics.
SmallVector<int, 2> state_inputs(const Node& node) {
  SmallVector<int, 2> inputs;
  if (const Layer* layer = find_layer(*node.operation)) {
    for (const std::string_view state : layer->states) {
      if (const std::optional<int> input = node.input_for(state)) inputs.push_back(*input);
    }
  } else if (const Symbol* inner = differentiated_by(node)) {
    for (int input = 0; input < std::ssize(node.inputs); ++input) {
      if (inner->graph().variables()[input].is_state) inputs.push_back(input);
    }
  }
  return inputs;
}

}  // namespace

Graph::Graph(std::span<const Output> outputs) {
  for (const Output& output : outputs) {
    walk(*output.node);
    outputs_.push_back(value_of(output));
  }
  for (const int value : outputs_) last_uses_[value] = std::numeric_limits<int>::max();
}

void Graph::walk(const Node& root) {
  struct Visit {
    const Node* node;
    size_t next_input = 0;
  };
  std::vector<Visit> path;
  const auto enter = [&](const Node& node) {
    if (!positions_.contains(&node)) path.push_back({&node});
  };
  for (enter(root); !path.empty();) {
    auto& [node, next_input] = path.back();
    if (next_input < node->inputs.size()) {
      enter(*node->inputs[next_input++].node);
    } else {
      add(*node);
      path.pop_back();
    }
  }
}

void Graph::add(const Node& node) {
  const auto position = static_cast<int>(steps_.size());
  positions_.emplace(&node, position);
  Step step{&node, value_count(), {}};
  for (const Output& input : node.inputs) {
    step.inputs.push_back(value_of(input));
    last_uses_[step.inputs.back()] = position;
  }
  if (node.is_variable()) {
    const auto [entry, is_new] = variable_positions_.try_emplace(node.name, variables_.size());
    if (is_new) variables_.push_back({node.name, step.first_value});
    step.first_value = variables_[entry->second].value;
  } else {
    for (const int input : state_inputs(node)) {
      const Node& source = *node.inputs[input].node;
      if (source.is_variable()) variables_[variable_positions_.at(source.name)].is_state = true;
    }
  }
  const int end = std::max(value_count(), step.first_value + node.output_count);
  OutputCounter().add(end);
  last_uses_.resize(end, position);
  steps_.push_back(std::move(step));
}

int Graph::value_of(const Output& output) const {
  return steps_[position_of(*output.node)].first_value + output.index;
}

const Graph::Variable* Graph::find_variable(std::string_view name) const {
  const auto entry = variable_positions_.find(name);
  return entry != variable_positions_.end() ? &variables_[entry->second] : nullptr;
}

const Graph::Variable& Graph::variable_named(std::string_view name) const {
  if (const Variable* variable = find_variable(name)) return *variable;
  std::vector<std::string_view> names;
  for (const Variable& variable : variables_) names.push_back(variable.name);
  throw ValueError("the symbol has no argument ", io::quote(name), "; it has ",
                   describe_names(names));
}

std::string describe_names(std::span<const std::string_view> names) {
  constexpr size_t most = 12;
  if (names.empty()) return "none";
  std::string text;
  for (const std::string_view name : names.first(std::min(names.size(), most))) {
    text += concat(text.empty() ? "" : ", ", io::quote(name));
  }
  return names.size() > most ? concat(text, " and ", names.size() - most, " more") : text;
}

}  // namespace plait::sym

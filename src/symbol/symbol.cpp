#include "symbol/symbol.h"

#include <algorithm>

#include "base/error.h"
#include "io/json.h"

namespace plait::sym {

Symbol::Symbol(std::vector<Output> outputs) : outputs_(std::move(outputs)) {
  if (outputs_.empty()) throw ValueError("a symbol needs at least one output");
}

const Node* Symbol::head() const {
  const auto is_of_first = [&](const Output& output) { return output.node == outputs_[0].node; };
  return std::ranges::all_of(outputs_, is_of_first) ? outputs_[0].node.get() : nullptr;
}

const Graph& Symbol::graph() const {
  if (!graph_) graph_ = std::make_unique<const Graph>(outputs_);
  return *graph_;
}

std::vector<std::string> Symbol::variable_names(bool states) const {
  std::vector<std::string> names;
  for (const Graph::Variable& variable : graph().variables()) {
    if (variable.is_state == states) names.emplace_back(variable.name);
  }
  return names;
}

std::vector<std::string> Symbol::output_names() const {
  std::vector<std::string> names;
  names.reserve(outputs_.size());
  for (const Output& output : outputs_) names.push_back(output.name());
  return names;
}

SymbolRef Symbol::output(int64_t position) const {
  const int64_t count = std::ssize(outputs_);
  if (position < -count || position >= count) {
    throw IndexError("there is no output ", position, " in a symbol with ", count);
  }
  return symbol_of({outputs_[position < 0 ? position + count : position]});
}

SymbolRef Symbol::output(std::string_view name) const {
  std::vector<Output> found;
  for (const Output& output : outputs_) {
    if (output.name() == name) found.push_back(output);
  }
  if (found.empty()) {
    std::ranges::copy_if(outputs_, std::back_inserter(found),
                         [&](const Output& output) { return output.node->name == name; });
  }
  if (found.empty()) throw ValueError("no output is named ", io::quote(name));
  SymbolRef selected = symbol_of(std::move(found));
  if (selected->head() == nullptr) {
    throw ValueError("several outputs are named ", io::quote(name), "; select one by position");
  }
  return selected;
}

SymbolRef Symbol::internals() const {
  std::vector<Output> all;
  all.reserve(graph().value_count());
  for (const Graph::Step& step : graph().steps()) {
    // Variables of one name share a value, and are listed once.
    if (step.first_value < std::ssize(all)) continue;
    for (int i = 0; i < step.node->output_count; ++i) all.push_back({NodeRef(step.node), i});
  }
  return symbol_of(std::move(all));
}

SymbolRef symbol_of(const NodeRef& node) {
  std::vector<Output> outputs;
  outputs.reserve(node->output_count);
  for (int i = 0; i < node->output_count; ++i) outputs.push_back({node, i});
  return symbol_of(std::move(outputs));
}

}  // namespace plait::sym

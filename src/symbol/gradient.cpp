#include "symbol/gradient.h"

#include <algorithm>
#include <map>

#include "array/abi/registration.h"
#include "array/creation.h"
#include "symbol/run.h"
#include "transform/derivatives.h"

namespace plait::sym {
namespace {

/// `wrt` has positions in `inputs`, which has an array for each of the graph's variables.
Arrays gradients(const Symbol& graph, Arrays inputs, const std::vector<int64_t>& wrt) {
  std::map<int64_t, size_t> places;  // In `point`.
  Arrays point;
  for (const int64_t position : wrt) {
    if (position < 0 || position >= std::ssize(inputs)) {
      throw ValueError("grad: there is no input ", position, " among ", inputs.size());
    }
    if (places.try_emplace(position, point.size()).second) point.push_back(inputs[position]);
  }
  const auto forward = [&](const Arrays& traced) {
    for (const auto& [position, place] : places) inputs[position] = traced[place];
    return run_in_order(graph, std::exchange(inputs, {}));
  };
  const Linearization linear(forward, point);
  Arrays ones;
  for (const Array& output : linear.outputs()) ones.push_back(full_like(output, Number(1)));
  const Arrays slopes = linear.pull_back(ones);
  Arrays results;
  for (const int64_t position : wrt) results.push_back(slopes[places[position]]);
  return results;
}

/// A node for each of the graph's variables, in their order.
std::vector<SymbolRef> variables_of(const Graph& graph) {
  std::vector<SymbolRef> variables;
  for (const Graph::Step& step : graph.steps()) {
    const bool is_next = variables.size() < graph.variables().size() &&
                         graph.variables()[variables.size()].value == step.first_value;
    if (is_next) variables.push_back(symbol_of(NodeRef(step.node)));
  }
  return variables;
}

[[maybe_unused]] const bool registered = [] {
  register_operation("grad(graph, inputs, wrt)", gradients);
  register_engine_function(
      "sym.grad(symbol, names, prefix, attributes)",
      [](const SymbolRef& symbol, const std::vector<std::string>& names,
         const std::optional<std::string>& prefix, const std::optional<Attributes>& attributes) {
        return grad(
            symbol, names,
            {.prefix = prefix.value_or(""), .attributes = attributes.value_or(Attributes())});
      });
  return true;
}();

}  // namespace

SymbolRef grad(const SymbolRef& symbol, std::span<const std::string> names,
               const CallOptions& options) {
  if (names.empty()) throw ValueError("grad needs the name of at least one argument");
  const Graph& graph = symbol->graph();
  std::vector<int64_t> wrt;
  for (const std::string& name : names) {
    wrt.push_back(&graph.variable_named(name) - graph.variables().data());
  }
  const std::vector<SymbolRef> variables = variables_of(graph);
  for (const int64_t position : wrt) {
    const Node& variable = *variables[position]->head();
    if (is_inexact(variable.declared.dtype.value_or(DType::float64))) continue;
    throw TypeError("grad needs floats, but ", variable, " is ", *variable.declared.dtype);
  }
  CallOptions counted = options;
  counted.output_count = static_cast<int>(names.size());
  return call("grad", {{"graph", symbol}, {"inputs", variables}, {"wrt", wrt}}, counted);
}

const Symbol* differentiated_by(const Node& node) {
  if (node.is_variable() || node.operation->name != "grad") return nullptr;
  const Symbol* const symbol =
      node.argument("graph")->get_if<Argument::Constant>()->value.object<Symbol>();
  return symbol->graph().variables().size() == node.inputs.size() ? symbol : nullptr;
}

}  // namespace plait::sym

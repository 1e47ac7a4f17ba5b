#include "symbol/mxnet/importer.h"

#include <map>

#include "io/json.h"
#include "symbol/limits.h"
#include "symbol/mxnet/parameters.h"
#include "symbol/mxnet/rules.h"

namespace plait::sym::mxnet {
namespace {

/// MXNet gives data the type of the weights that it meets.
DType type_of_data(const Bindings& parameters) {
  std::optional<DType> common;
  for (const auto& [name, array] : parameters) {
    if (!is_floating(array.dtype())) continue;
    if (common && *common != array.dtype()) return DType::float32;
    common = array.dtype();
  }
  return common.value_or(DType::float32);
}

/// Plain enough to need no quotes in a message.
std::string describe_operator(const std::string& name) {
  const std::string quoted = io::quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

class Importer {
 public:
  Importer(const SavedGraph& graph, const Bindings& parameters)
      : graph_(graph),
        parameters_(parameters),
        data_type_(type_of_data(parameters)),
        nodes_(graph.nodes.size()) {}

  SymbolRef run() {
    for (size_t position = 0; position < nodes_.size(); ++position) add(position);
    if (!unsupported_.empty()) refuse_unsupported();
    std::vector<Output> outputs;
    for (const Edge& head : graph_.heads) outputs.push_back(output(head, {}));
    return symbol_of(std::move(outputs));
  }

  /// A variable is made when it is first read, since its reader knows something of its shape.
  Output output(const Edge& edge, const std::optional<Dims>& shape) {
    const SavedNode& saved = graph_.nodes[edge.node];
    NodeRef& node = nodes_[edge.node];
    if (!node && saved.is_variable()) node = declare(saved.name, saved.attributes, shape);
    // The node is unsupported. A stand-in lets its readers be examined too.
    if (!node) return variable("unsupported")->outputs()[0];
    if (edge.output < 0 || edge.output >= node->output_count) {
      throw ValueError("an edge comes from output ", edge.output, " of ", io::quote(saved.name),
                       ", which has ", node->output_count);
    }
    return {node, static_cast<int>(edge.output)};
  }

  /// "__shape__" is only what the model was trained with, so it is left as an attribute.
  NodeRef declare(const std::string& name, const Attributes& attributes,
                  const std::optional<Dims>& shape) const {
    const int64_t number = Options(attributes).integer("__dtype__", -1);
    ArrayType type{shape, dtype_numbered(number).value_or(data_type_)};
    if (const auto entry = parameters_.find(name); entry != parameters_.end()) {
      type = {entry->second.shape(), entry->second.dtype()};
      if (shape && !unify(*shape, *type.shape)) {
        throw ValueError("it needs ", io::quote(name), " to have shape ", describe_shape(*shape),
                         ", but that parameter has shape ", *type.shape);
      }
    }
    return variable(name, std::move(type), attributes)->outputs()[0].node;
  }

 private:
  void add(size_t position) {
    const SavedNode& saved = graph_.nodes[position];
    if (saved.is_variable()) return;
    const Rule* const rule = find_rule(saved.operator_name);
    if (rule == nullptr) {
      ++unsupported_[describe_operator(saved.operator_name)];
      return;
    }
    try {
      nodes_[position] =
          rule->translate(Translation(*this, saved, rule->target))->outputs()[0].node;
      value_count_ += nodes_[position]->output_count;
    } catch (const Unsupported& option) {
      ++unsupported_[concat(saved.operator_name, " with ", option.what())];
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::memory) throw;
      throw ValueError("node ", io::quote(saved.name), " (", saved.operator_name,
                       "): ", error.what());
    }
    if (value_count_ > max_values) {
      throw ValueError("a graph has at most ", max_values, " outputs of nodes");
    }
  }

  [[noreturn]] void refuse_unsupported() const {
    std::string list;
    for (const auto& [what, count] : unsupported_) {
      list +=
          concat(list.empty() ? "" : ", ", what, count > 1 ? concat(" (", count, " nodes)") : "");
    }
    throw ValueError("it has unsupported MXNet operators: ", list);
  }

  const SavedGraph& graph_;
  const Bindings& parameters_;
  DType data_type_;
  std::vector<NodeRef> nodes_;
  int64_t value_count_ = 0;
  std::map<std::string, int64_t> unsupported_;
};

SymbolRef import_graph(const SavedGraph& graph, const Bindings& parameters) {
  return Importer(graph, parameters).run();
}

SymbolRef Translation::input(int position, const std::optional<Dims>& shape) const {
  if (position >= input_count()) {
    throw ValueError("it needs ", position + 1, " inputs or more, but has ", input_count());
  }
  return symbol_of({importer_.output(node_.inputs[position], shape)});
}

std::vector<SymbolRef> Translation::inputs() const {
  std::vector<SymbolRef> all{input(0)};
  for (int position = 1; position < input_count(); ++position) all.push_back(input(position));
  return all;
}

SymbolRef Translation::state(int position, std::string_view name) const {
  if (position < input_count()) return input(position);
  return symbol_of(importer_.declare(concat(node_.name, "_", name), {}, {}));
}

SymbolRef Translation::result(std::string_view operation, const std::vector<NamedValue>& arguments,
                              std::optional<int> output_count) const {
  return call(operation, arguments,
              {.name = node_.name, .attributes = node_.attributes, .output_count = output_count});
}

SymbolRef Translation::step(std::string_view role, std::string_view operation,
                            const std::vector<NamedValue>& arguments) const {
  return call(operation, arguments, {.name = concat(node_.name, "_", role)});
}

}  // namespace plait::sym::mxnet

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <limits>

#include "array/abi/registration.h"
#include "io/base64.h"
#include "io/json_tree.h"
#include "symbol/building.h"
#include "symbol/format.h"
#include "symbol/limits.h"

namespace plait::sym {
namespace {

using ffi::Any;
using io::JsonTree;
using io::JsonValue;

constexpr std::string_view subject = "the graph";

int64_t count_of(const JsonTree& tree) {
  constexpr std::string_view expected = "a whole number that is not negative";
  if (expect<int64_t>(tree, expected) < 0) refuse(tree, expected);
  return *tree.get_if<int64_t>();
}

/// A key that is ignored might have changed the result, so none is.
void check_keys(const JsonTree& tree, std::initializer_list<std::string_view> allowed) {
  for (const JsonTree& member : members_of(tree)) {
    if (std::ranges::count(allowed, member.key) == 0) {
      throw ValueError("unexpected key ", io::quote(member.key));
    }
    if (tree.find(member.key) != &member)
      throw ValueError(io::quote(member.key), " is given twice");
  }
}

const JsonTree& required(const JsonTree& tree, std::string_view key) {
  if (const JsonTree* member = tree.find(key)) return *member;
  throw ValueError(io::quote(key), " is missing");
}

DType read_dtype(const JsonTree& tree) {
  const std::optional<DType> dtype = parse_dtype(text_of(tree));
  if (!dtype) refuse(tree, "the name of a dtype");
  return *dtype;
}

Dims read_shape(const JsonTree& tree) {
  if (items_of(tree).size() > max_ndim) refuse(tree, concat("at most ", max_ndim, " axes"));
  Dims shape;
  for (const JsonTree& size : tree.items) {
    shape.push_back(size.value.is<JsonValue::Null>() ? any_size : count_of(size));
  }
  return shape;
}

Attributes read_attributes(const JsonTree& node) {
  Attributes attributes;
  if (const JsonTree* given = node.find("attributes")) {
    for (const JsonTree& member : members_of(*given)) attributes[member.key] = text_of(member);
  }
  return attributes;
}

Array read_array(const JsonTree& tree) {
  check_keys(tree, {"base64", "shape", "dtype"});
  const DType dtype = read_dtype(required(tree, "dtype"));
  const Dims shape = read_shape(required(tree, "shape"));
  check_shape(shape, itemsize(dtype));
  const std::string& text = text_of(required(tree, "base64"));
  const int64_t size = element_count(shape) * itemsize(dtype);
  if (size <= std::ssize(text)) {
    Array array = Array::allocated(c_layout(shape, itemsize(dtype)), dtype);
    const std::span bytes(array.data(), size);
    const auto is_bool = [](std::byte byte) { return byte <= std::byte{1}; };
    if (io::from_base64(text, bytes) &&
        (dtype != DType::boolean || std::ranges::all_of(bytes, is_bool))) {
      return array;
    }
  }
  refuse(required(tree, "base64"), concat("the elements of a ", dtype, " array of shape ", shape));
}

double read_special_float(const JsonTree& tree) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::string& name = text_of(tree);
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name != "inf" && name != "-inf") refuse(tree, R"("nan", "inf" or "-inf")");
  return name == "inf" ? infinity : -infinity;
}

uint64_t read_wide_integer(const JsonTree& tree) {
  const std::string& digits = text_of(tree);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) refuse(tree, "digits");
  return number;
}

/// Reads one graph. It recurses only into lists and subgraphs, which the JSON's depth bounds.
class GraphReader {
 public:
  GraphReader(const JsonTree& graph, OutputCounter& counter)
      : graph_(graph), listed_(items_of(required(graph, "nodes"))), counter_(counter) {}

  SymbolRef read() {
    for (const JsonTree& node : listed_) nodes_.push_back(read_located(node));
    std::vector<Output> outputs;
    for (const JsonTree& edge : items_of(required(graph_, "outputs"))) {
      outputs.push_back(read_edge(edge));
    }
    return symbol_of(std::move(outputs));
  }

 private:
  NodeRef read_located(const JsonTree& node) {
    try {
      const SymbolRef made = node.find("op") != nullptr ? read_call(node) : read_variable(node);
      counter_.add(std::ssize(made->outputs()));
      return made->outputs()[0].node;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::memory) throw;
      const JsonTree* const name = node.find("name");
      throw ValueError("node ", nodes_.size(),
                       name != nullptr ? concat(" (", io::describe(name->value), ")") : "", ": ",
                       error.what());
    }
  }

  static SymbolRef read_variable(const JsonTree& node) {
    check_keys(node, {"name", "shape", "dtype", "attributes"});
    ArrayType declared;
    if (const JsonTree* shape = node.find("shape")) declared.shape = read_shape(*shape);
    if (const JsonTree* dtype = node.find("dtype")) declared.dtype = read_dtype(*dtype);
    return variable(text_of(required(node, "name")), declared, read_attributes(node));
  }

  SymbolRef read_call(const JsonTree& node) {
    check_keys(node, {"name", "op", "arguments", "outputs", "attributes"});
    const Operation& operation = operation_named(text_of(required(node, "op")));
    CallOptions options{.name = text_of(required(node, "name")),
                        .attributes = read_attributes(node)};
    if (options.name.empty()) refuse(required(node, "name"), "a name");
    if (const JsonTree* count = node.find("outputs")) {
      if (count_of(*count) > max_outputs_of_node) {
        refuse(*count, concat("at most ", max_outputs_of_node));
      }
      options.output_count = static_cast<int>(count_of(*count));
    }
    std::vector<NamedValue> arguments;
    for (const JsonTree& member : members_of(required(node, "arguments"))) {
      const Parameter& parameter = operation.parameters[operation.position_of(member.key)];
      const bool is_subgraph = parameter.takes == Parameter::Takes::subgraph;
      arguments.push_back({member.key, is_subgraph ? read_subgraph(member) : read_value(member)});
    }
    return call(operation.name, arguments, options);
  }

  Any read_subgraph(const JsonTree& tree) const {
    check_keys(tree, {"nodes", "outputs"});
    return GraphReader(tree, counter_).read();
  }

  Any read_value(const JsonTree& tree) const {
    if (const auto* flag = tree.get_if<bool>()) return *flag;
    if (const auto* integer = tree.get_if<int64_t>()) return *integer;
    if (const auto* number = tree.get_if<double>()) return *number;
    if (const auto* text = tree.get_if<std::string>()) return *text;
    if (tree.value.is<JsonValue::Null>()) return {};
    if (tree.value.is<JsonValue::Object>()) return read_object(tree);
    std::vector<Any> items;
    items.reserve(tree.items.size());
    for (const JsonTree& item : tree.items) items.push_back(read_value(item));
    return ffi::List(items);
  }

  Any read_object(const JsonTree& tree) const {
    if (tree.find("node") != nullptr) return symbol_of({read_edge(tree)});
    if (tree.find("base64") != nullptr) return read_array(tree);
    check_keys(tree, {"dtype", "float", "uint64"});
    if (tree.items.size() != 1) refuse(tree, "an edge or a constant");
    const JsonTree& only = tree.items[0];
    if (only.key == "dtype") return read_dtype(only);
    return only.key == "float" ? Any(read_special_float(only)) : Any(read_wide_integer(only));
  }

  Output read_edge(const JsonTree& edge) const {
    check_keys(edge, {"node", "output"});
    const int64_t source = expect<int64_t>(required(edge, "node"), "a node's number");
    if (source < 0 || source >= std::ssize(listed_)) {
      throw ValueError("a dangling edge leads to node ", source, ", but the graph has ",
                       listed_.size(), " nodes");
    }
    if (source >= std::ssize(nodes_)) {
      throw ValueError("it reads node ", source, ", which doesn't come before it: the graph has a ",
                       "cycle, or its nodes are out of order");
    }
    const int64_t index = edge.find("output") != nullptr ? count_of(*edge.find("output")) : 0;
    if (index >= nodes_[source]->output_count) {
      throw ValueError("a dangling edge leads to output ", index, " of ", *nodes_[source],
                       ", which has ", nodes_[source]->output_count);
    }
    return {nodes_[source], static_cast<int>(index)};
  }

  const JsonTree& graph_;
  const std::vector<JsonTree>& listed_;
  std::vector<NodeRef> nodes_;
  OutputCounter& counter_;
};

void check_version(const JsonTree& root) {
  const JsonTree* const format = root.find("format");
  const std::string* const name = format != nullptr ? format->get_if<std::string>() : nullptr;
  if (name == nullptr || *name != format_name) {
    throw ValueError("the JSON is no graph of plait's: its \"format\" is not \"", format_name, "\"",
                     root.find("heads") != nullptr ? ". Read MXNet's with sym.load_mxnet" : "");
  }
  const JsonTree& version = required(root, "version");
  if (count_of(version) == 0) refuse(version, "a version from 1 on");
  if (count_of(version) > format_version) {
    throw ValueError("the graph is in format version ", count_of(version),
                     ", which is newer than this plait reads (up to ", format_version,
                     "); upgrade plait");
  }
}

class ValueCounter final : public io::JsonReader {
 public:
  void key(std::string /*name*/) override {}
  void close() override {}
  void value(JsonValue /*value*/) override {
    if (++count_ <= max_json_values) return;
    throw ValueError(subject, " is too large: the limit is ", max_json_values, " JSON values");
  }

 private:
  int64_t count_ = 0;
};

}  // namespace

void check_json_size(std::string_view text) {
  if (std::ssize(text) > max_json_bytes) {
    throw ValueError(subject, " is too large: the limit is ", describe_bytes(max_json_bytes),
                     " of JSON");
  }
  // A value takes two bytes or more.
  if (std::ssize(text) <= 2 * max_json_values) return;
  ValueCounter counter;
  io::read_json(subject, text, max_json_depth, counter);
}

SymbolRef from_json(std::string_view text) {
  check_json_size(text);
  const JsonTree root = io::read_json_tree(subject, text, max_json_depth);
  check_version(root);
  check_keys(root, {"format", "version", "nodes", "outputs"});
  OutputCounter counter;
  return GraphReader(root, counter).read();
}

}  // namespace plait::sym

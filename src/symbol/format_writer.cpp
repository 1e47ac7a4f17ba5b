#include <cmath>

#include "array/abi/registration.h"
#include "io/base64.h"
#include "io/json.h"
#include "symbol/format.h"
#include "symbol/limits.h"

namespace plait::sym {
namespace {

/// One node to a line, so that graphs can be read and compared.
class Writer {
 public:
  std::string document(const Symbol& symbol) && {
    put(R"({"format": ")", format_name, R"(", "version": )", format_version, ", ");
    write_graph(symbol);
    put("}");
    return std::move(text_);
  }

 private:
  template <class... Parts>
  void put(const Parts&... parts) {
    (text_.append(concat(parts)), ...);
    if (std::ssize(text_) > max_json_bytes) check_json_size(text_);
  }

  template <class Items, class Write>
  void write_each(const Items& items, std::string_view separator, Write write) {
    std::string_view before;
    for (const auto& item : items) {
      put(std::exchange(before, separator));
      write(item);
    }
  }

  void write_graph(const Symbol& symbol) {
    const Graph& graph = symbol.graph();
    put("\"nodes\": [\n");
    write_each(graph.steps(), ",\n", [&](const Graph::Step& step) { write(graph, *step.node); });
    put("\n], \"outputs\": [");
    write_each(symbol.outputs(), ", ", [&](const Output& output) { write(graph, output); });
    put("]");
  }

  void write(const Graph& graph, const Output& output) {
    put(R"({"node": )", graph.position_of(*output.node));
    if (output.index > 0) put(R"(, "output": )", output.index);
    put("}");
  }

  void write(const Graph& graph, const Node& node) {
    counter_.add(node.output_count);
    put(R"({"name": )", io::to_json(node.name));
    node.is_variable() ? write_declaration(node.declared) : write_call(graph, node);
    if (!node.attributes.empty()) {
      put(R"(, "attributes": {)");
      write_each(node.attributes, ", ", [&](const auto& attribute) {
        put(io::to_json(attribute.first), ": ", io::to_json(attribute.second));
      });
      put("}");
    }
    put("}");
  }

  void write_declaration(const ArrayType& type) {
    if (type.shape) write_shape(*type.shape);
    if (type.dtype) put(R"(, "dtype": ")", *type.dtype, "\"");
  }

  void write_shape(const Dims& shape) {
    put(R"(, "shape": [)");
    write_each(shape, ", ", [&](int64_t size) { size == any_size ? put("null") : put(size); });
    put("]");
  }

  void write_call(const Graph& graph, const Node& node) {
    const Operation& operation = *node.operation;
    put(R"(, "op": )", io::to_json(operation.name), R"(, "arguments": {)");
    std::string_view before;
    for (size_t i = 0; i < node.arguments.size(); ++i) {
      if (!node.arguments[i]) continue;
      put(std::exchange(before, ", "), io::to_json(operation.parameters[i].name), ": ");
      write(graph, node, *node.arguments[i]);
    }
    put("}");
    if (operation.gives_list) put(R"(, "outputs": )", node.output_count);
  }

  void write(const Graph& graph, const Node& node, const Argument& argument) {
    if (const auto* input = argument.get_if<Argument::Input>()) {
      write(graph, node.inputs[input->position]);
    } else if (const auto* list = argument.get_if<Argument::List>()) {
      put("[");
      write_each(*list, ", ", [&](const Argument& item) { write(graph, node, item); });
      put("]");
    } else {
      write_constant(argument.get_if<Argument::Constant>()->value);
    }
  }

  void write_constant(const ffi::Any& value) {
    switch (value.kind()) {
      case PLAIT_NONE: return put("null");
      case PLAIT_BOOL: return put(value.as<bool>() ? "true" : "false");
      case PLAIT_INT: return put(value.as<int64_t>());
      case PLAIT_UINT: return put(R"({"uint64": ")", value.as<uint64_t>(), "\"}");
      case PLAIT_FLOAT: return write_float(value.as<double>());
      case PLAIT_DTYPE: return put(R"({"dtype": ")", value.as<DType>(), "\"}");
      default: break;
    }
    if (const Array* array = array_in(value)) return write_array(*array);
    const Symbol* const subgraph = value.object<Symbol>();
    if (subgraph == nullptr) return put(io::to_json(value.as<std::string_view>()));
    put("{");
    write_graph(*subgraph);
    put("}");
  }

  /// Some tools drop the point from a whole number, but this never does: 2 and 2.0 promote apart.
  void write_float(double number) {
    if (std::isfinite(number)) return put(io::describe(io::JsonValue{number}));
    put(R"({"float": ")", std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf", "\"}");
  }

  /// A constant is in C order.
  void write_array(const Array& array) {
    const int64_t bytes = array.size() * itemsize(array.dtype());
    if (io::base64_length(bytes) > max_json_bytes) {
      throw ValueError("a constant of shape ", array.shape(),
                       " is too large for a graph's JSON; make it a variable and a parameter");
    }
    put(R"({"base64": ")", io::to_base64({array.data(), static_cast<size_t>(bytes)}), "\"");
    write_declaration({array.shape(), array.dtype()});
    put("}");
  }

  std::string text_;
  OutputCounter counter_;
};

}  // namespace

std::string to_json(const Symbol& symbol) {
  std::string text = Writer().document(symbol);
  check_json_size(text);
  return text;
}

}  // namespace plait::sym

/// Puts symbols in the registry as "sym.<name>". Python's `plait.sym` is built on these alone.
#include "array/abi/registration.h"

#include <plait/ffi/class.h>

#include <algorithm>
#include <tuple>

#include "io/packed_path.h"
#include "symbol/building.h"
#include "symbol/display.h"
#include "symbol/file.h"
#include "symbol/format.h"
#include "symbol/formula.h"
#include "symbol/inference.h"
#include "symbol/run.h"

namespace plait::sym {
namespace {

using ffi::Any;
using Text = const std::string&;
using Graphs = const std::vector<SymbolRef>&;

/// A size that is none is free.
using Sizes = std::vector<std::optional<int64_t>>;
using Declaration = std::tuple<std::optional<Sizes>, std::optional<DType>>;
using Declarations = const std::map<std::string, Declaration>&;

template <class Callable>
void add(std::string_view signature, Callable callable) {
  const OperationName parsed(signature);
  ffi::register_function(concat("sym.", signature.substr(0, signature.find('('))), callable,
                         parsed.options, {});
}

ArrayType type_from(const Declaration& declaration) {
  const auto& [sizes, dtype] = declaration;
  if (!sizes) return {std::nullopt, dtype};
  Dims shape;
  for (const std::optional<int64_t> size : *sizes) {
    if (size.value_or(0) < 0) throw ValueError("a size can't be ", *size, "; a free one is None");
    shape.push_back(size.value_or(any_size));
  }
  return {shape, dtype};
}

ArrayTypes types_from(Declarations declarations) {
  ArrayTypes types;
  for (const auto& [name, declaration] : declarations) types[name] = type_from(declaration);
  return types;
}

Any to_any(const std::optional<DType>& dtype) { return dtype; }

Any to_any(const std::optional<Dims>& shape) {
  if (!shape) return {};
  std::vector<Any> sizes;
  for (const int64_t size : *shape) sizes.push_back(size == any_size ? Any() : Any(size));
  return ffi::List::tuple(sizes);
}

/// For the arguments, the outputs and the auxiliary states.
template <class Finding>
std::array<std::vector<Any>, 3> sorted_out(const Graph& graph, const std::vector<Finding>& found) {
  std::array<std::vector<Any>, 3> lists;
  for (const Graph::Variable& variable : graph.variables()) {
    lists[variable.is_state ? 2 : 0].push_back(to_any(found[variable.value]));
  }
  for (const int value : graph.outputs()) lists[1].push_back(to_any(found[value]));
  return lists;
}

void add_building() {
  add("variable(name, shape, dtype, attributes)",
      [](Text name, const std::optional<Sizes>& shape, std::optional<DType> dtype,
         const std::optional<Attributes>& attributes) {
        return variable(name, type_from({shape, dtype}), attributes.value_or(Attributes()));
      });
  add("call(operation, positional, named, name, prefix, attributes, output_count, opens_inputs)",
      [](Text operation, const ffi::List& positional, const ffi::Map& named, Text name, Text prefix,
         const Attributes& attributes, std::optional<int> output_count, bool opens_inputs) {
        std::vector<NamedValue> arguments = by_position(operation, positional.items());
        for (size_t i = 0; i < named.size(); ++i) {
          arguments.push_back({named.keys()[i].as<std::string>(), named.values()[i]});
        }
        return call(operation, arguments, {name, prefix, attributes, output_count, opens_inputs});
      });
  add("group(symbols)", [](Graphs symbols) { return group(symbols); });
  add("compose(symbol, replacements)",
      [](const Symbol& symbol, const std::map<std::string, SymbolRef>& others) {
        std::vector<Replacement> replacements;
        for (const auto& [name, other] : others) replacements.push_back({name, other});
        return compose(symbol, replacements);
      });
  add("with_attributes(symbol, attributes)", with_attributes);
  add("with_name(symbol, name)", with_name);
  add("parse(formula, prefix, attributes)", [](Text formula, Text prefix, Attributes attributes) {
    return parse(formula, {.prefix = prefix, .attributes = std::move(attributes)});
  });
}

void add_inspection() {
  add("is_operation(name)", [](Text name) { return find_operation(name) != nullptr; });
  add("gives_number(symbol)", gives_number);
  add("name(symbol)", [](const Symbol& symbol) {
    return symbol.head() != nullptr ? Any(symbol.head()->name) : Any();
  });
  add("attributes(symbol)", [](const Symbol& symbol) {
    return symbol.head() != nullptr ? symbol.head()->attributes : Attributes();
  });
  add("arguments(symbol)", [](const Symbol& symbol) { return symbol.arguments(); });
  add("auxiliary_states(symbol)", [](const Symbol& symbol) { return symbol.auxiliary_states(); });
  add("output_names(symbol)", [](const Symbol& symbol) { return symbol.output_names(); });
  add("output_count(symbol)", [](const Symbol& symbol) { return symbol.outputs().size(); });
  add("output(symbol, which)", [](const Symbol& symbol, const Any& which) {
    const std::optional<std::string_view> name = which.try_as<std::string_view>();
    return name ? symbol.output(*name) : symbol.output(which.as<int64_t>());
  });
  add("internals(symbol)", [](const Symbol& symbol) { return symbol.internals(); });
  add("infer_shapes(symbol, given)", [](const Symbol& symbol, Declarations given) {
    return sorted_out(symbol.graph(), infer_shapes(symbol, types_from(given)));
  });
  add("infer_dtypes(symbol, given)", [](const Symbol& symbol, Declarations given) {
    return sorted_out(symbol.graph(), infer_dtypes(symbol, types_from(given)));
  });
  add("summary(symbol, inputs, parameters)",
      [](const Symbol& symbol, Declarations inputs, Declarations parameters) {
        return summary(symbol, types_from(inputs), types_from(parameters));
      });
  add("to_dot(symbol, given)",
      [](const Symbol& symbol, Declarations given) { return to_dot(symbol, types_from(given)); });
  add("to_svg(symbol)", to_svg);
}

void add_running_and_files() {
  add("run(symbol, inputs, parameters)",
      [](const Symbol& symbol, const Bindings& inputs, const std::optional<Bindings>& parameters) {
        return parameters ? run(symbol, inputs, *parameters) : run(symbol, inputs);
      });
  add("to_json(symbol)", to_json);
  add("from_json(text)", from_json);
  add("save(path, symbol, parameters)", save);
  add("load(path)", [](const io::Path& path) {
    Model model = load(path);
    return std::pair(std::move(model.symbol), std::move(model.parameters));
  });
}

[[maybe_unused]] const bool registered = [] {
  const ffi::Options locked{.lock = ffi::Lock::held};
  ffi::Class<Symbol>()
      .method("__save__", to_json, locked)
      .static_method("__restore__", from_json, locked);
  add_building();
  add_inspection();
  add_running_and_files();
  return true;
}();

}  // namespace
}  // namespace plait::sym

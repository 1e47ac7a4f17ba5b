/// Saved models and `.npy` files; docs/deploying.md is the guide.
///
///     const plait::Model model = plait::Model::load("model.safetensors");
///     plait::save_npy("y.npy", model.run({{"x", plait::load_npy("x.npy")}})[0]);
#pragma once

#include <plait/array/array.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace plait::inline api {

using NamedArrays = std::map<std::string, Array>;

/// Some outputs of a graph of operations. It never changes, so threads may share it.
class Symbol {
 public:
  /// What a packed function returned. Throws TypeError unless that is a symbol.
  explicit Symbol(ffi::Any value) : value_(std::move(value)) {
    detail::call<"sym.output_count">(value_);
  }

  /// From a formula such as "tanh(w * x + b)".
  static Symbol parse(const std::string& formula) {
    return Symbol(detail::call<"sym.parse">(formula, "", std::map<std::string, std::string>()));
  }

  static Symbol fromjson(const std::string& text) {
    return Symbol(detail::call<"sym.from_json">(text));
  }

  std::string tojson() const { return detail::call<"sym.to_json">(value_).as<std::string>(); }

  using Names = std::vector<std::string>;
  Names list_arguments() const { return detail::call<"sym.arguments">(value_).as<Names>(); }
  Names list_outputs() const { return detail::call<"sym.output_names">(value_).as<Names>(); }
  Names list_auxiliary_states() const {
    return detail::call<"sym.auxiliary_states">(value_).as<Names>();
  }

  /// The gradient of the sum of its outputs, with one output for each name.
  Symbol grad(const Names& names) const { return Symbol(detail::call<"sym.grad">(value_, names)); }

  /// `params` serve for what `inputs` lack. The outputs may still be pending.
  std::vector<Array> eval(const NamedArrays& inputs, const NamedArrays& params = {}) const {
    return detail::call<"sym.run">(value_, inputs, params).as<std::vector<Array>>();
  }

  /// As the argument of a packed function.
  const ffi::Any& value() const { return value_; }

 private:
  ffi::Any value_;
};

/// What one file holds.
struct Model {
  Symbol symbol;
  NamedArrays params;

  /// Runs nothing. Throws ValueError for a damaged or foreign file.
  static Model load(const std::string& path) {
    auto [symbol, params] =
        detail::call<"sym.load">(ffi::Bytes{path}).as<std::pair<ffi::Any, NamedArrays>>();
    return {Symbol(std::move(symbol)), std::move(params)};
  }

  /// Replaces the file atomically.
  void save(const std::string& path) const {
    detail::call<"sym.save">(ffi::Bytes{path}, symbol.value(), params);
  }

  /// The names of the variables for which there is no parameter.
  Symbol::Names list_inputs() const {
    Symbol::Names names = symbol.list_arguments();
    for (std::string& state : symbol.list_auxiliary_states()) names.push_back(std::move(state));
    std::erase_if(names, [this](const std::string& name) { return params.contains(name); });
    return names;
  }

  std::vector<Array> run(const NamedArrays& inputs) const { return symbol.eval(inputs, params); }

  /// A table of its nodes, with the shapes that follow from the parameters and from `inputs`.
  std::string summary(const NamedArrays& inputs = {}) const {
    return detail::call<"sym.summary">(symbol.value(), types_of(inputs), types_of(params))
        .as<std::string>();
  }

 private:
  static ffi::Any types_of(const NamedArrays& arrays) {
    std::map<std::string, std::pair<std::vector<int64_t>, ffi::DType>> types;
    for (const auto& [name, array] : arrays) types.try_emplace(name, array.shape(), array.dtype());
    return types;
  }
};

/// Reads versions 1 to 3 of NumPy's format. Throws ValueError for a damaged or foreign file.
inline Array load_npy(const std::string& path) {
  return detail::call<"io.load_npy">(ffi::Bytes{path});
}

/// Replaces the file atomically.
inline void save_npy(const std::string& path, const Array& array) {
  detail::call<"io.save_npy">(ffi::Bytes{path}, array);
}

}  // namespace plait::inline api

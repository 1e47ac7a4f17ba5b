/// A symbol: some outputs of an immutable graph of operations, with names and no fixed shapes.
///
/// symbol/building.h makes symbols, symbol/run.h runs them, and symbol/file.h saves them. All of it
/// needs the engine lock, except that any thread may release a symbol.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbol/graph.h"
#include "symbol/node.h"

namespace plait::sym {

class Symbol;
using SymbolRef = ffi::Ref<Symbol>;

class Symbol : public ffi::Derive<Symbol, "plait.Symbol"> {
 public:
  /// Raises ValueError if there is no output.
  explicit Symbol(std::vector<Output> outputs);

  const std::vector<Output>& outputs() const { return outputs_; }

  /// The node from which all the outputs come. Null for a group.
  const Node* head() const;

  /// Its nodes in order. The first call takes time in proportion to their number.
  const Graph& graph() const;

  /// The names of the variables that are not auxiliary states, and of those that are.
  std::vector<std::string> arguments() const { return variable_names(/*states=*/false); }
  std::vector<std::string> auxiliary_states() const { return variable_names(/*states=*/true); }
  std::vector<std::string> output_names() const;

  /// One output. A negative position counts from the end.
  SymbolRef output(int64_t position) const;

  /// The output of that name, or else those of the node of that name.
  SymbolRef output(std::string_view name) const;

  /// Every output of every node.
  SymbolRef internals() const;

 private:
  std::vector<std::string> variable_names(bool states) const;

  std::vector<Output> outputs_;
  mutable std::unique_ptr<const Graph> graph_;
};

inline SymbolRef symbol_of(std::vector<Output> outputs) {
  return ffi::make_object<Symbol>(std::move(outputs));
}

/// All the outputs of a node.
SymbolRef symbol_of(const NodeRef& node);

}  // namespace plait::sym

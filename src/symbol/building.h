/// Makes symbols. Nothing here changes a symbol that exists, and only `compose` walks a graph.
///
///     const SymbolRef x = variable("x", {.shape = Dims{any_size, 784}});
///     const SymbolRef total = call("sum", {{"x", call("tanh", {{"x", x}})}, {"axis", 1}});
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbol/symbol.h"

namespace plait::sym {

SymbolRef variable(std::string name, ArrayType declared = {}, Attributes attributes = {});

/// A value is a symbol with one output, a constant (see `Argument`), or a list of values. An array
/// is copied. For a parameter whose type is `Symbol`, a symbol is a subgraph and not an input: the
/// operation gets the symbol itself, and its variables are not those of the graph around it.
struct NamedValue {
  std::string name;
  ffi::Any value;
};

struct CallOptions {
  /// If empty, the operation's with a number that no other node has had, as "tanh3".
  std::string name = {};
  std::string prefix = {};  ///< Goes before either kind of name.
  Attributes attributes = {};

  /// For an operation that gives a list, unless its name or its arguments tell.
  std::optional<int> output_count = {};

  /// Whether arrays and weights that are left out become variables, as "c1_weight". None leaves a
  /// weight out for good. The `Layer::sizes` are then arguments too.
  bool opens_inputs = false;
};

/// A node that calls `op.<operation>`. Raises ValueError for an unknown operation, and TypeError
/// for an argument that is unknown, missing or of a kind that no file could hold.
SymbolRef call(std::string_view operation, const std::vector<NamedValue>& arguments,
               const CallOptions& options = {});

/// Names the values after the operation's first parameters.
std::vector<NamedValue> by_position(std::string_view operation, std::span<const ffi::Any> values);

/// The outputs of all, in order.
SymbolRef group(std::span<const SymbolRef> symbols);

struct Replacement {
  /// A variable's name, or else a parameter of the symbol's head, for which that takes a variable.
  std::string name;
  SymbolRef symbol;
};

/// `symbol`, with others in place of some of its variables. It doesn't walk those others.
SymbolRef compose(const Symbol& symbol, std::span<const Replacement> replacements);

// These give a symbol with another head, and raise ValueError for a group.
SymbolRef with_attributes(const Symbol& symbol, const Attributes& attributes);
SymbolRef with_name(const Symbol& symbol, std::string name);

}  // namespace plait::sym

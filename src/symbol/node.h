/// A node of a symbol's graph: a variable, or a call of an operation. It never changes once it is
/// made (see symbol/building.h), so graphs share nodes freely and can have no cycle.
#pragma once

#include <plait/ffi/any.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"
#include "symbol/operation.h"

namespace plait::sym {

struct Node;

/// An object of the packed-function system, so that a chain of any length is freed in a loop.
using NodeRef = ffi::Ref<const Node>;

/// Users' notes on a node. They have no effect on what it computes.
using Attributes = std::map<std::string, std::string>;

/// One result of a node: an array, or a number that was worked out from shapes.
struct Output {
  NodeRef node;
  int index = 0;

  /// As "x", "tanh0_output" or "split0_output1".
  std::string name() const;
};

/// What a node passes for one parameter.
struct Argument {
  /// None, a number, a string, a dtype, an array or a subgraph, which is a `Symbol`.
  struct Constant {
    ffi::Any value;
  };

  struct Input {
    int position;  ///< In `Node::inputs`.
  };

  using List = std::vector<Argument>;

  std::variant<Constant, Input, List> content;

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&content);
  }
};

/// In a shape, an axis of any length.
inline constexpr int64_t any_size = -1;

/// What is known of an array.
struct ArrayType {
  std::optional<Dims> shape = {};
  std::optional<DType> dtype = {};

  bool has_whole_shape() const { return shape && !shape->contains(any_size); }
};

/// As Python prints it, with None for `any_size`.
std::string describe_shape(const Dims& shape);

/// The shape that has the sizes of both, if they agree.
std::optional<Dims> unify(const Dims& a, const Dims& b);

struct Node : ffi::Derive<Node, "plait.SymbolNode"> {
  std::string name;
  Attributes attributes;

  // Of a variable. Within one graph, all variables of one name are one input.
  ArrayType declared;

  // Of a call.
  const Operation* operation = nullptr;
  std::vector<std::optional<Argument>> arguments;  ///< By parameter. Nothing takes the default.
  std::vector<Output> inputs;
  int output_count = 1;

  bool is_variable() const { return operation == nullptr; }

  /// Null if the operation has no such parameter, or the node takes its default.
  const Argument* argument(std::string_view parameter) const;

  /// The position of the input that is the whole argument for a parameter, if one is.
  std::optional<int> input_for(std::string_view parameter) const;
};

/// For messages: `variable "x"`, `node "c1" (conv2d)`.
std::string describe(const Node& node);

}  // namespace plait::sym

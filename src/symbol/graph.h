/// The nodes under some outputs, each after its inputs. This is the only walk of a graph: all else
/// loops over its steps, and so takes linear time and no stack.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/small_vector.h"
#include "symbol/node.h"

namespace plait::sym {

/// It borrows the nodes. Their outputs are its *values*, which are numbered in order.
class Graph {
 public:
  struct Step {
    const Node* node;
    int first_value;             ///< Variables of one name have one value.
    SmallVector<int, 4> inputs;  ///< The value of each of the node's inputs.
  };

  struct Variable {
    std::string_view name;
    int value;
    bool is_state = false;  ///< A layer keeps running statistics in it.
  };

  explicit Graph(std::span<const Output> outputs);

  /// Depth first, in the order of the outputs and of each operation's parameters.
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Variable>& variables() const { return variables_; }
  const std::vector<int>& outputs() const { return outputs_; }
  int value_count() const { return static_cast<int>(last_uses_.size()); }

  /// The position of a node in `steps`.
  int position_of(const Node& node) const { return positions_.at(&node); }

  /// The last step that makes or reads a value. For an output, it is beyond them all.
  int last_use(int value) const { return last_uses_[value]; }

  /// Null if there is none.
  const Variable* find_variable(std::string_view name) const;

  /// Raises ValueError, naming the variables that there are, if there is none.
  const Variable& variable_named(std::string_view name) const;

 private:
  void walk(const Node& root);
  void add(const Node& node);
  int value_of(const Output& output) const;

  std::vector<Step> steps_;
  std::vector<Variable> variables_;
  std::vector<int> outputs_;
  std::vector<int> last_uses_;
  std::unordered_map<const Node*, int> positions_;
  std::unordered_map<std::string_view, int> variable_positions_;
};

/// For messages: the first few, quoted.
std::string describe_names(std::span<const std::string_view> names);

}  // namespace plait::sym

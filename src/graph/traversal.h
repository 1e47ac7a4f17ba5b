/// Walks over the graph, towards inputs or towards readers, without recursion.
#pragma once

#include <cstdint>
#include <utility>

#include "base/small_vector.h"
#include "graph/node.h"

namespace plait {

using NodeList = SmallVector<Node*, 32>;

/// What a walk does after it has shown a node to its visitor.
enum class Next : uint8_t { enter, skip, stop };

/// A set of nodes, kept in the nodes themselves. Starting another empties this one.
class Visit {
 public:
  bool contains(const Node& node) const { return node.last_visit_ == id_; }

  /// Returns whether the node is new to the set.
  bool insert(Node& node) const { return std::exchange(node.last_visit_, id_) != id_; }

  /// Shows `visitor` each pending node that `root` needs, itself included, and that is not yet in
  /// the set. Returns false if the visitor stopped the walk.
  bool walk_inputs(Node& root, auto visitor) const {
    return walk(root, visitor, [](const Node& node, auto reach) {
      for (const Use* input : node.inputs()) {
        if (input->node->is_pending()) reach(*input->node);
      }
    });
  }

  /// As `walk_inputs`, over `root` and the nodes that need it.
  bool walk_readers(Node& root, auto visitor) const {
    return walk(root, visitor, [](const Node& node, auto reach) {
      for (const Use* use = node.first_use(); use != nullptr; use = use->next()) {
        reach(*use->user());
      }
    });
  }

 private:
  bool walk(Node& root, auto& visitor, auto for_each_neighbour) const {
    NodeList stack;
    const auto reach = [&](Node& node) {
      if (insert(node)) stack.push_back(&node);
    };
    reach(root);
    while (!stack.empty()) {
      Node& node = *stack.back();
      stack.pop_back();
      const Next next = visitor(node);
      if (next == Next::stop) return false;
      if (next == Next::enter) for_each_neighbour(node, reach);
    }
    return true;
  }

  static inline uint64_t last_id_ = 0;
  uint64_t id_ = ++last_id_;
};

}  // namespace plait

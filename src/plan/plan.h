/// The planner: turns pending nodes into loop programs, one loop at a time.
///
/// Planning one loop at a time, against the graph as it then is, means that each decision sees what
/// earlier loops stored and freed. The planner reads the graph and changes nothing in it.
#pragma once

#include <span>

#include "graph/traversal.h"
#include "plan/loop.h"

namespace plait::plan {

/// It borrows its nodes, so it is good only until the graph next changes.
struct Plan {
  /// Nodes to evaluate before planning again, newest first. If there are any, the rest is empty.
  NodeList prerequisites;

  Loop loop;
  Dims shape;  ///< What it runs over, before its axes were merged.

  /// The node for each of the loop's buffers. It reads those that are computed and completes those
  /// that are pending. The destination of a write is buffer 0, and null here.
  NodeList buffers;

  /// Work on nodes that stay pending and will be needed again, for their notes.
  struct Recomputed {
    Node* node;
    int64_t elements;
  };
  SmallVector<Recomputed, 8> recomputed;
};

/// Other pending nodes that a loop may compute as well.
struct Company {
  std::span<Node* const> wanted = {};  ///< They are about to be evaluated in any case.
  bool allowed = true;
};

/// The loop that completes a pending node that is not opaque. The node is its buffer 0.
Plan plan_node(Node& node, Company company);

/// The loop that writes `source` to elements of the same shape and type, placed as `destination`.
Plan plan_write(const Value& source, const Layout& destination, Company company);

}  // namespace plait::plan

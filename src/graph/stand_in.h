/// A copy of all pending work that has no memory, on which an evaluation can be rehearsed without
/// touching the original.
#pragma once

#include <unordered_map>

#include "graph/node.h"

namespace plait {

class StandInGraph {
 public:
  StandInGraph();
  StandInGraph(const StandInGraph&) = delete;
  StandInGraph& operator=(const StandInGraph&) = delete;
  ~StandInGraph();

  /// The copy of a pending node that an array holds.
  const Ref<Node>& of(const Node& original) const { return held_.at(&original); }

 private:
  std::unordered_map<const Node*, Ref<Node>> held_;
};

}  // namespace plait

/// MXNet's `-symbol.json`, with the differences between its versions taken out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbol/node.h"

namespace plait::sym::mxnet {

struct Edge {
  int64_t node;
  int64_t output;
};

struct SavedNode {
  std::string operator_name;
  std::string name;
  Attributes attributes;     ///< The operator's options, and the user's notes.
  std::vector<Edge> inputs;  ///< From earlier nodes only, so there can be no cycle.

  bool is_variable() const { return operator_name == "null"; }
};

struct SavedGraph {
  std::vector<SavedNode> nodes;
  std::vector<Edge> heads;
};

SavedGraph read_saved_graph(std::string_view text);

}  // namespace plait::sym::mxnet

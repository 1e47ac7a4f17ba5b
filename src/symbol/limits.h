/// Bounds on a graph, far above real models, which keep a hostile file from taking all of the
/// stack or of memory. docs/symbol-format.md states them.
#pragma once

#include <cstdint>

#include "base/error.h"

namespace plait::sym {

/// The name of a node is repeated in that of each of its outputs.
inline constexpr size_t max_name_bytes = 4096;

inline constexpr int max_outputs_of_node = 1 << 16;

/// The outputs of all the nodes of a graph and, in a file, of its subgraphs.
inline constexpr int max_values = 1 << 22;

class OutputCounter {
 public:
  void add(int64_t outputs) {
    if ((count_ += outputs) <= max_values) return;
    throw ValueError("the graph is too large: the limit is ", max_values, " outputs of nodes");
  }

 private:
  int64_t count_ = 0;
};

/// Lists inside lists in one argument. An index with slices has two.
inline constexpr int max_list_depth = 4;

/// Graphs inside graphs. Each order of derivative has one, and multiplies the cost of inference.
inline constexpr int max_subgraph_depth = 8;

/// Escaped, it still fits a safetensors header.
inline constexpr int64_t max_json_bytes = int64_t{64} << 20;

/// A node takes about nine.
inline constexpr int64_t max_json_values = 8'000'000;

/// Room for the deepest lists in each of the deepest subgraphs.
inline constexpr int max_json_depth = 128;

/// Parentheses, calls, signs and powers inside each other in a formula.
inline constexpr int max_formula_depth = 200;

}  // namespace plait::sym

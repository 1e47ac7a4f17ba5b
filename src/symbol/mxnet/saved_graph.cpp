#include "symbol/mxnet/saved_graph.h"

#include <algorithm>

#include "base/error.h"
#include "io/json_tree.h"
#include "symbol/limits.h"

namespace plait::sym::mxnet {
namespace {

using io::JsonTree;
using io::JsonValue;

const JsonTree& member(const JsonTree& object, std::string_view name) {
  const JsonTree* const found = object.find(name);
  if (found == nullptr) throw ValueError("it lacks ", io::quote(name));
  return *found;
}

/// From 0.9 on, a third number counts the writes to a variable.
Edge read_edge(const JsonTree& tree, size_t earlier_nodes) {
  const std::vector<JsonTree>& numbers = items_of(tree);
  if (numbers.size() != 2 && numbers.size() != 3) {
    throw ValueError("an edge has 2 or 3 numbers, not ", numbers.size());
  }
  const auto number = [&](int i) { return expect<int64_t>(numbers[i], "an integer"); };
  const Edge edge{number(0), number(1)};
  if (edge.node < 0 || std::cmp_greater_equal(edge.node, earlier_nodes)) {
    throw ValueError("an edge comes from node ", edge.node, ", which is not one of the ",
                     earlier_nodes, " before it");
  }
  return edge;
}

std::vector<Edge> read_edges(const JsonTree& list, size_t earlier_nodes) {
  std::vector<Edge> edges;
  for (const JsonTree& item : items_of(list)) edges.push_back(read_edge(item, earlier_nodes));
  return edges;
}

SavedNode read_node(const JsonTree& tree, size_t position) try {
  expect<JsonValue::Object>(tree, "an object");
  SavedNode node{.operator_name = text_of(member(tree, "op")),
                 .name = text_of(member(tree, "name")),
                 .attributes = {},
                 .inputs = read_edges(member(tree, "inputs"), position)};
  // Options are under "param" up to 0.8, where notes are apart, and under "attrs" from 1.0.
  for (const std::string_view key : {"param", "attr", "attrs"}) {
    const JsonTree* const attributes = tree.find(key);
    if (attributes == nullptr) continue;
    for (const JsonTree& item : members_of(*attributes)) {
      node.attributes.emplace(item.key, text_of(item));
    }
  }
  return node;
} catch (const ValueError& error) {
  throw ValueError("node ", position, ": ", error.what());
}

JsonTree read_tree(std::string_view text) {
  // Each value but the first follows one of these.
  const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::ranges::count_if(text, starts_value) > max_json_values) {
    throw ValueError("it has more than ", max_json_values, " values");
  }
  return io::read_json_tree("it", text, max_json_depth);
}

}  // namespace

SavedGraph read_saved_graph(std::string_view text) {
  const JsonTree root = read_tree(text);
  if (root.find("nodes") == nullptr || root.find("heads") == nullptr) {
    throw ValueError(R"(it is JSON, but not an MXNet graph, which has "nodes" and "heads")");
  }
  SavedGraph graph;
  for (const JsonTree& node : items_of(member(root, "nodes"))) {
    graph.nodes.push_back(read_node(node, graph.nodes.size()));
  }
  graph.heads = read_edges(member(root, "heads"), graph.nodes.size());
  return graph;
}

}  // namespace plait::sym::mxnet

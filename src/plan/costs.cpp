#include "plan/costs.h"

#include <algorithm>

#include "graph/traversal.h"

namespace plait::plan {
namespace {

/// Notes add up along every path, so they double with each `x * x`. Nothing needs more than this.
constexpr int saturated = 1 << 20;

constexpr int64_t expansion_ratio = 8;

/// An expansion may not even fit in memory, so it must prove to be read over and over.
constexpr int64_t passes_before_storing_expansion = 4;

/// Several transcendental functions.
constexpr int max_recomputed_cost = 80;

}  // namespace

void take_notes(Node& node) {
  Node::Notes& notes = node.notes;
  notes.weight = 1;
  notes.cost = static_cast<int>(node.op().cost);
  for (const Use* input : node.inputs()) {
    const Node& source = *input->node;
    int64_t size = distinct_size(input->layout);
    int cost = size > 1 ? load_cost : 0;
    if (source.is_pending()) {
      notes.weight = std::min(saturated, notes.weight + source.notes.weight);
      const Family family = source.op().family;
      if (family == Family::elementwise || family == Family::generator) {
        size = std::min(size, source.notes.largest_input);
        cost = source.notes.cost;
      } else if (family == Family::reduction) {
        cost =
            round_trip_cost + 1;  // At least: a loop that inlines it folds many elements for each.
      }
    }
    notes.cost = std::min(saturated, notes.cost + cost);
    notes.largest_input = std::max(notes.largest_input, size);
  }
}

bool is_expansion(const Node& node) {
  return node.notes.largest_input <= node.layout().size() / expansion_ratio;
}

bool is_left_to_reductions(Node& node, int cost) {
  const int64_t size = node.layout().size();
  if (size <= small_size || cost > max_recomputed_cost || node.notes.recomputed >= 2 * size)
    return false;
  return Visit().walk_readers(node, [&](const Node& reader) {
    if (reader.op().family == Family::reduction && &reader != &node) return Next::skip;
    const bool passes_on = reader.op().family == Family::elementwise && !reader.is_held();
    return passes_on ? Next::enter : Next::stop;
  });
}

bool is_worth_storing(const Node& node, int cost, bool pins_orphans) {
  const int64_t size = node.layout().size();
  if (size <= small_size || node.op().family == Family::reduction) return true;
  if (is_expansion(node)) {
    return cost > round_trip_cost &&
           node.notes.recomputed / passes_before_storing_expansion >= size;
  }
  return pins_orphans || cost > round_trip_cost || node.notes.recomputed >= size / 2;
}

}  // namespace plait::plan

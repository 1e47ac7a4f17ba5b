/// When a value is worth a trip through memory. Costs are in additions per element.
#pragma once

#include <cstdint>

#include "graph/node.h"

namespace plait::plan {

/// Work on at most this many elements stays in cache, and takes about as long as planning a loop.
inline constexpr int64_t small_size = 4096;

inline constexpr int load_cost = 1;

/// Writing a value and reading it back.
inline constexpr int round_trip_cost = 6;

/// Fills in the notes of a node that has just been made, from those of its inputs.
void take_notes(Node& node);

/// Whether a pending node is much larger than anything that it reads, as an outer product is.
bool is_expansion(const Node& node);

/// Whether a large temporary is read only by reductions, and is cheap enough for each of their
/// loops to compute it again. Then nothing of its size need ever exist.
bool is_left_to_reductions(Node& node, int cost);

/// Whether to store a pending node that will be needed again, when computing it again would take
/// `cost`, and leaving it pending would or would not keep dead arrays in memory.
bool is_worth_storing(const Node& node, int cost, bool pins_orphans);

}  // namespace plait::plan

/// Before memory is changed, whatever still needs its old contents must be dealt with: either the
/// pending readers are computed, or they keep the old memory and the storage moves to a copy.
#pragma once

#include <optional>
#include <vector>

#include "array/storage.h"
#include "base/overlap.h"

namespace plait {

struct Readers {
  /// Pending nodes that something else can reach, and that read the region.
  std::vector<Ref<Node>> nodes;
  int64_t bytes = 0;  ///< Of their results.

  /// Something that can't be moved aside reads the memory: another storage, or a running loop.
  bool immovable = false;

  /// The source of the write reads the region. It is not among `nodes` if it can be redirected.
  bool include_source = false;

  bool empty() const { return !immovable && nodes.empty(); }
};

/// The readers of a region of a storage's computed node, when `source` is to be written there.
Readers find_readers(const Storage& storage, const Region& region, const Value* source = nullptr);

/// The bytes of a node that lie around a region.
struct Surroundings {
  std::vector<Layout> gaps;
  int64_t cost = 0;  ///< Of copying them, in bytes.

  /// Nothing, unless copying them is cheaper than copying the whole node.
  static std::optional<Surroundings> of(const Node& node, const Region& region);

  void copy(Node& from, Node& to) const;
};

/// Moves a storage to a copy of its computed node, which nothing else refers to.
void relocate(Storage& storage);

}  // namespace plait

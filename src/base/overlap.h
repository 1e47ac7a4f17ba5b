/// Whether two views touch the same bytes, and which bytes a view leaves alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/layout.h"

namespace plait {

/// Elements in memory.
struct Region {
  const std::byte* base;
  const Layout& layout;
  int64_t itemsize;
};

/// Exact for slices and transposes of one array, interleaved ones included. Where an exact answer
/// would take long, it is true.
bool may_overlap(const Region& a, const Region& b);

/// Whether two of a view's elements may have a byte in common, as sliding windows do.
bool may_overlap_itself(const Region& region);

/// Whether each index has the same bytes in both, so that a loop may read one and write the other.
bool in_step(const Region& a, const Region& b);

/// The bytes of a block that `layout` doesn't touch, as layouts of single bytes. Nothing, if its
/// axes interleave.
std::optional<std::vector<Layout>> gaps_around(const Layout& layout, int64_t itemsize,
                                               int64_t block_size);

}  // namespace plait

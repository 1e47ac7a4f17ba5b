/// The part of a kernel that takes a loop's steps over one thread's tile.
#pragma once

#include <string>

#include "backend/gpu/loops/draft.h"
#include "backend/gpu/loops/stages.h"

namespace plait::gpu {

/// Evenly spaced values of a flat index over some axes. Its fields are expressions.
struct Walk {
  AxisMask axes = 0;
  std::string first = {};
  std::string step = {};
  std::string end = {};
};

struct Tile {
  Walk walk;  ///< From one pack to the next. All other axes have their coordinates already.
  int packs;
  int width;

  /// Whether the first pack exists. If not, the thread only keeps barriers.
  std::string is_active;
};

void write_tile(Draft& draft, Section section, const Tile& tile);

}  // namespace plait::gpu

/// The order in which a thread takes a loop's steps over its tile.
///
/// It finishes one *stage* for the whole tile before it starts the next, and between stages the
/// lanes join their reductions of whole rows. Without such reductions there is one stage.
#pragma once

#include <vector>

#include "backend/gpu/loops/variant.h"

namespace plait::gpu {

/// The body runs for each index of the loop, and the epilogue for each result of its folds.
enum class Section : uint8_t { body, epilogue };

struct Staged {
  static constexpr int unneeded = -1;

  int stage = unneeded;

  /// Its value is the same all over the tile, and is computed once.
  bool is_steady = false;

  /// Otherwise, whether all of the tile's values must be kept, and not just the one in hand.
  bool is_held = false;
};

struct Stages {
  /// `tile_axes` are those along which the elements of a tile differ.
  Stages(const Variant& variant, Section section, AxisMask tile_axes);

  std::vector<Staged> steps;
  int count = 1;
};

}  // namespace plait::gpu

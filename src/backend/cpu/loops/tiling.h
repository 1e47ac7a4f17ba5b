/// Cuts a loop into tiles of its last two axes, small enough that a tile's values stay in L1.
#pragma once

#include <cstdint>

#include "backend/cpu/loops/streams.h"
#include "plan/loop.h"

namespace plait::cpu {

/// Tiles are numbered block by block. A *block* is the run of tiles that one set of accumulators
/// folds; in a loop that reduces nothing, it is one tile.
struct Tiling {
  int64_t rows;
  int64_t columns;

  /// The loop's axes in the order that tiles advance along them, slowest first.
  struct Axis {
    int index;
    int64_t tiles;
    int64_t step;  ///< Elements per tile.
  };
  SmallVector<Axis, 6> axes;

  int64_t blocks = 1;
  int64_t tiles_per_block = 1;

  /// Accumulators take this many tiles one after another; such runs are then added pairwise.
  int64_t tiles_per_run = 1;

  Streams streams;

  /// About `calls` kernels will run on each tile. That has no effect on a reduction's result.
  Tiling(const plan::Loop& loop, int calls);
};

/// Walks over tiles in their order, keeping each access's offset.
class TileCursor {
 public:
  TileCursor(const plan::Loop& loop, const Tiling& tiling);

  void seek(int64_t tile);
  void advance();

  /// Of the tile's first element, by access. The address is stable.
  int64_t* offsets() { return offsets_.data(); }

  int64_t rows() const { return extent(row_axis_, tiling_.rows); }
  int64_t columns() const { return extent(column_axis_, tiling_.columns); }

 private:
  int64_t extent(int axis, int64_t step) const {
    return std::min(step, loop_.shape[tiling_.axes[axis].index] - position_[axis] * step);
  }

  void move(int axis, int64_t tiles);

  const plan::Loop& loop_;
  const Tiling& tiling_;
  int row_axis_ = 0;
  int column_axis_ = 0;
  int fastest_ = -1;
  Dims position_;
  SmallVector<int64_t, 32> offsets_;
  SmallVector<int64_t, 32> steps_;  // By access, to the next tile along `fastest_`.
};

}  // namespace plait::cpu

#include "backend/cpu/loops/tiling.h"

#include <algorithm>
#include <bit>

#include "backend/cpu/kernels.h"
#include "base/rounding.h"
#include "plan/loop_order.h"

namespace plait::cpu {
namespace {

using plan::Loop;
using plan::Step;

/// Half a dozen values of this size fit in L1 beside the memory that streams through.
constexpr int64_t value_bytes = 4096;

/// About as many cache lines as a core can have on their way at once.
constexpr int64_t bytes_fetched_per_call = int64_t{20} * 64;

/// A transposed operand is read in squares, so that each cache line is used up while it is there.
constexpr int64_t transposed_columns = 64;

/// Folding down columns goes to the accumulators once per tile, so its tiles have several rows.
constexpr int64_t rows_folded_at_once = 8;

/// The passes over one row wait for each other. With a few rows in a tile, those waits overlap.
constexpr int64_t whole_rows_at_once = 4;

/// How many partial sums may be added one after another before the error matters.
constexpr int64_t sequential_additions = 16;
static_assert(plan::max_whole_row <= sequential_additions * reduction_block,
              "a whole row must be folded as it would be in pieces");

struct TileShape {
  int64_t rows;
  int64_t columns;
};

/// A loop with many streams and little arithmetic takes short tiles, so that its streams advance
/// side by side.
int64_t tile_bytes(const Streams& streams, int calls) {
  if (calls == 1) return 4 * value_bytes;  // It needs no registers.
  if (streams.list.empty()) return value_bytes;
  const auto bytes = static_cast<uint64_t>(bytes_fetched_per_call * calls / streams.list.size());
  return std::clamp(static_cast<int64_t>(std::bit_floor(bytes)), value_bytes / 8, value_bytes);
}

TileShape elementwise_tile(const Loop& loop, int64_t bytes) {
  int64_t widest = 1;
  for (const Step& step : loop.steps) widest = std::max(widest, itemsize(step.dtype));
  const int64_t elements = bytes / widest;
  const int last = loop.shape.size() - 1;
  const int64_t length = loop.shape[last];
  const auto is_transposed = [&](const plan::Access& access) {
    return plan::crosses_lines(access, last, last - 1);
  };
  if (std::ranges::any_of(loop.accesses, is_transposed)) {
    const int64_t columns = std::min(length, transposed_columns);
    return {2 * value_bytes / widest / columns, columns};
  }
  // A row that is a little too long is better whole than with a sliver left over.
  return length < elements * 3 / 2 ? TileShape{elements / length, length} : TileShape{1, elements};
}

/// The order of the additions depends only on the loop's shape and on what is folded, and not on
/// what else was fused or on the number of threads.
TileShape reduction_tile(const Loop& loop, int calls) {
  const auto fold = std::ranges::find(loop.steps, Step::Kind::reduce, &Step::kind);
  const int64_t size = fold == loop.steps.end() ? 8 : itemsize(loop.steps[fold->inputs[0]].dtype);
  const int64_t elements = std::max(reduction_block, value_bytes / size);
  const int64_t length = loop.shape.back();
  if (loop.whole_rows) {
    const int64_t for_overlap =
        std::min(whole_rows_at_once, whole_rows_at_once * elements / length);
    return {std::max(elements / length, for_overlap), length};
  }
  if (has_axis(loop.reduced, loop.shape.size() - 1)) {
    // A lone kernel needs no registers, and rows that stay apart fold alike wherever they are cut.
    const bool may_be_long = calls == 1 && loop.reduced == axis_bit(loop.shape.size() - 1);
    const int64_t longest = may_be_long ? sequential_additions * reduction_block : elements;
    return {elements / length, std::min(length, longest)};
  }
  const int64_t columns = std::min(length, elements / 2);
  return {std::max(elements / columns, rows_folded_at_once), columns};
}

}  // namespace

Tiling::Tiling(const Loop& loop, int calls) : streams(loop) {
  const int last = loop.shape.size() - 1;
  const TileShape tile = loop.reduced != 0 || loop.whole_rows
                             ? reduction_tile(loop, calls)
                             : elementwise_tile(loop, tile_bytes(streams, calls));
  rows = std::clamp<int64_t>(tile.rows, 1, loop.shape[last - 1]);
  columns = tile.columns;

  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis <= last; ++axis) {
      if (has_axis(loop.reduced, axis) != reduced) continue;
      int64_t step = 1;
      if (axis >= last - 1) step = axis == last ? columns : rows;
      axes.push_back({axis, divide_up(loop.shape[axis], step), step});
      (reduced ? tiles_per_block : blocks) *= axes.back().tiles;
    }
  }
  const int64_t additions = has_axis(loop.reduced, last) ? divide_up(columns, reduction_block) : 1;
  tiles_per_run = std::max<int64_t>(1, sequential_additions / additions);
}

TileCursor::TileCursor(const Loop& loop, const Tiling& tiling)
    : loop_(loop), tiling_(tiling), position_(tiling.axes.size()) {
  for (const plan::Access& access : loop.accesses) offsets_.push_back(access.offset);
  for (int axis = 0; axis < tiling.axes.size(); ++axis) {
    if (tiling.axes[axis].index == loop.shape.size() - 2) row_axis_ = axis;
    if (tiling.axes[axis].index == loop.shape.size() - 1) column_axis_ = axis;
    if (tiling.axes[axis].tiles > 1) fastest_ = axis;
  }
  if (fastest_ < 0) return;
  const Tiling::Axis& axis = tiling.axes[fastest_];
  for (const plan::Access& access : loop.accesses)
    steps_.push_back(axis.step * access.strides[axis.index]);
}

void TileCursor::seek(int64_t tile) {
  for (int axis = position_.size() - 1; axis >= 0; --axis) {
    move(axis, tile % tiling_.axes[axis].tiles - position_[axis]);
    tile /= tiling_.axes[axis].tiles;
  }
}

void TileCursor::advance() {
  // Most steps are along the last axis that has more than one tile.
  if (fastest_ >= 0 && position_[fastest_] + 1 < tiling_.axes[fastest_].tiles) {
    ++position_[fastest_];
    for (int access = 0; access < offsets_.size(); ++access) offsets_[access] += steps_[access];
    return;
  }
  for (int axis = position_.size() - 1; axis >= 0; --axis) {
    if (position_[axis] + 1 < tiling_.axes[axis].tiles) return move(axis, 1);
    move(axis, -position_[axis]);
  }
}

void TileCursor::move(int axis, int64_t tiles) {
  if (tiles == 0) return;
  position_[axis] += tiles;
  const int index = tiling_.axes[axis].index;
  const int64_t elements = tiles * tiling_.axes[axis].step;
  int64_t* offset = offsets_.data();
  for (const plan::Access& access : loop_.accesses) *offset++ += elements * access.strides[index];
}

}  // namespace plait::cpu

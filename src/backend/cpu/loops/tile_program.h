/// A loop's steps as calls of prebuilt kernels on one tile.
///
/// Values pass from kernel to kernel in *registers*: tile-sized pieces of a thread's scratch
/// memory. Wherever strides allow, kernels read and write the arrays' own memory instead.
#pragma once

#include <cstdint>

#include "backend/cpu/kernels.h"
#include "backend/cpu/loops/tiling.h"
#include "plan/loop.h"

namespace plait::cpu {

/// Where a kernel finds an operand.
struct Location {
  enum class Space : uint8_t {
    scratch,   ///< `index` is a byte offset.
    memory,    ///< `index` is an access.
    position,  ///< `index` is an access that has no buffer.
    constant,  ///< `index` is the tile's `data` itself.
  };

  Space space = Space::scratch;
  int64_t index = -1;
  int64_t stride = 0;
  int64_t pitch = 0;
};

/// The part of the tile that a kernel runs over. A value that is the same all along an axis is
/// computed once.
enum class Extent : uint8_t {
  single,  ///< One element.
  row,     ///< One row.
  column,  ///< One column, which the kernel is given as a row.
  tile,
  flat,  ///< The whole tile as one row, when every operand's rows lie end to end.
};

struct Instruction {
  Kernel kernel;
  Extent extent;
  int first_operand;
  int operand_count;
  int step = -1;  ///< The loop's step, if a compiled kernel might do its work.
};

/// One reduction's accumulators, at `offset` in scratch memory.
struct Accumulators {
  const Reducer* reducer;
  int64_t offset;
};

struct TileProgram {
  SmallVector<Instruction, 32> body;     ///< Runs on every tile.
  SmallVector<Instruction, 8> epilogue;  ///< Runs once per block, when its reductions are complete.
  SmallVector<Location, 96> operands;

  /// The *bank*, at the start of scratch memory, holds the accumulators of a block.
  SmallVector<Accumulators, 4> reductions;
  int64_t accumulators_each = 0;
  int64_t bank_bytes = 0;

  /// Reductions along whole rows, which start afresh on each tile.
  SmallVector<Accumulators, 4> row_reductions;

  int64_t scratch_bytes = 0;  ///< All the accumulators and the registers.

  TileProgram(const plan::Loop& loop, const Tiling& tiling);
};

/// A loop as one tier runs it.
struct TiledLoop {
  Tiling tiling;
  TileProgram program;

  TiledLoop(const plan::Loop& loop, int calls) : tiling(loop, calls), program(loop, tiling) {}
};

}  // namespace plait::cpu

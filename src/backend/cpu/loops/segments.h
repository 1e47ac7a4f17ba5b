/// Finds the runs of a tile program that one compiled kernel could replace.
///
/// Such a kernel keeps its values in the processor's registers, and reads all its inputs side by
/// side. The loop's tiles and the order of its reductions stay as they are, so the result has the
/// same bits, NaNs aside.
#pragma once

#include <string>
#include <vector>

#include "backend/cpu/loops/tile_program.h"

namespace plait::cpu {

/// Short enough that the writes of one piece are still on their way while the next is read.
inline constexpr int64_t bypassing_piece_bytes = 512;

struct Segment {
  int first;  ///< The instructions of the body that it replaces.
  int end;
  Extent extent;

  /// A value is an operand that it loads, or the result of one of its calls.
  struct Value {
    DType dtype;
    Location location;
    const Op* op = nullptr;  ///< Null for a load.
    plan::StepInputs inputs = {};
    bool is_stored = false;

    bool is_operand() const { return op == nullptr || is_stored; }
  };
  SmallVector<Value, 16> values;

  /// A prebuilt kernel that takes a value a piece at a time, while the next piece is computed: a
  /// fold along rows, or a write past the cache. A segment's sinks are all of one kind.
  struct Sink {
    int value;
    Kernel kernel;
    Location target;
    const Op* fold = nullptr;  ///< The element-wise operation of a reduction.
    int64_t partials = 0;      ///< As in `Reducer`.
  };
  SmallVector<Sink, 4> sinks;
};

using Segments = std::vector<Segment>;

/// About how many kernels a loop calls per tile, with or without its segments `compiled`.
int count_calls(const plan::Loop& loop, bool compiled);

Segments find_segments(const plan::Loop& loop, const TileProgram& program);

/// Equal for segments whose source is the same. Sizes, strides and constants are not part of it.
std::string structure_of(const Segments& segments);

/// Whether the source has a user's C++ in it.
bool has_custom_code(const Segments& segments);

/// Otherwise header-free C that defines `plait_kernels`, an array with a `Kernel` for each segment.
/// A kernel's tiles are those of its segment's values that are operands, in order, and then each
/// sink's target and kernel.
std::string source_of(const Segments& segments);

/// `program`, with each segment replaced by its kernel.
TileProgram with_kernels(const TileProgram& program, const Segments& segments,
                         const Kernel* kernels);

}  // namespace plait::cpu

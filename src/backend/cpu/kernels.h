/// The prebuilt SIMD steps from which loops are assembled. Each runs one operation over a tile of
/// rows and columns. They are built once per instruction set, and chosen at first use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "ops/op.h"

namespace plait::cpu {

/// One operand of a kernel. It needs no alignment, and no byte outside its elements is touched.
struct Tile {
  std::byte* data;
  int64_t stride;  ///< Bytes from one column to the next.
  int64_t pitch;   ///< Bytes from one row to the next: any number, zero included.
};

/// `tiles[0]` is written and the rest are read; `rows` and `columns` are at least 1.
using Kernel = void (*)(const Tile* tiles, int64_t rows, int64_t columns);

/// The kernel for a signature that `resolve` gave; `dtype` is that of `op.typed_input()`.
///
/// The result's stride is its item size. An input's is its item size, or zero to repeat one element
/// along each row; unless there is one column, some input's is not zero. The result may be exactly
/// the same memory as an input of the same item size, and otherwise overlaps none.
Kernel elementwise_kernel(const Op& op, DType dtype);

/// Converts as `astype` does, between different types. Its tiles are as for `elementwise_kernel`.
Kernel cast_kernel(DType from, DType to);

/// Copies between tiles that don't overlap, with any strides: it gathers, scatters, transposes and
/// fills.
Kernel copy_kernel(DType dtype);

/// A kernel that goes row by row wastes most of its time on rows this short, in bytes. The copy
/// kernel is quick to repeat such a row, and to spread a column over up to `few_channels`.
inline constexpr int64_t longest_short_row = 128;
inline constexpr int64_t few_channels = 4;

/// Writes the int64 `first + row * pitch + column * stride`. `tiles[1]` is a *position tile*: it
/// holds those increments, and its `data` points at `first`.
Kernel position_kernel();

/// `Reducer::across` adds the blocks of a row to its accumulator one after another, so a row may be
/// cut at any multiple of this many elements without changing a bit.
inline constexpr int64_t reduction_block = 512;

/// A reduction, as steps on arrays of accumulators.
///
/// `across` and `down` fold `tiles[1]`, whose stride is its item size, into the accumulators that
/// lie side by side at `tiles[0].data`. For `argmin` and `argmax`, `tiles[2]` is a position tile
/// with increments that are not negative, and the lowest position wins a tie.
struct Reducer {
  int64_t accumulator_size;  ///< At most 32 bytes.
  void (*start)(std::byte* accumulators, int64_t count);
  Kernel across;  ///< Folds each row into its accumulator.
  Kernel down;    ///< Folds each column into its accumulator.
  void (*merge)(std::byte* accumulators, const std::byte* others, int64_t count);

  /// Turns the accumulators in `tiles[1]` into results. Null where they are the results already.
  Kernel finish;

  /// `across` starts on a block with this many partial results, and folds each further whole run of
  /// that length into them, element by element. A caller that has done so itself may pass those
  /// results, followed by the rest of the block. Zero if there is no such promise.
  int64_t partials = 0;
};

/// `sum` and `prod` exist for 64-bit integers, float32, float64 and the complex types; `min`,
/// `max`, `argmin` and `argmax` for every type but float16.
const Reducer& reducer(const Op& op, DType dtype);

/// The instruction set in use: the best that this CPU has, unless `PLAIT_ISA` caps it.
std::string_view instruction_set();

/// Those that this CPU and this build both have, from "baseline" up.
std::vector<std::string_view> available_instruction_sets();

/// Switches to one of the available sets, so that tests can cover them all in one process.
void use_instruction_set(std::string_view name);

}  // namespace plait::cpu

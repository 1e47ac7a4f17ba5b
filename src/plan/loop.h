/// A loop program: all that a back end needs to run a fused loop, and nothing about arrays.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/layout.h"
#include "ops/op.h"

namespace plait::plan {

/// Where a loop finds an element at each index: `offset + dot(index, strides)`.
struct Placement {
  Dims strides;
  int64_t offset = 0;

  /// The axes along which it stays put.
  AxisMask fixed_axes() const;

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// A placement in one of the loop's buffers, in bytes; or, with no buffer, plain numbers.
struct Access : Placement {
  static constexpr int no_buffer = -1;
  int buffer = no_buffer;
};

/// A user's operation may have more inputs than any in the table.
inline constexpr int max_step_inputs = 16;
using StepInputs = std::array<int, max_step_inputs>;

/// One step of the loop's body. Its value is known by its index, and its inputs come before it.
struct Step {
  enum class Kind : uint8_t {
    load,      ///< Reads `access`.
    gather,    ///< Reads `access`, moved along `picked` by its input.
    position,  ///< The numbers of `access`, as int64.
    apply,     ///< An element-wise `op`.
    reduce,    ///< Folds along the reduced axes, or else rows. Arg-reductions count with `access`.
    store,     ///< Writes its input to `access`.
  };

  Kind kind;
  DType dtype;
  const Op* op = nullptr;
  int arity = 0;
  StepInputs inputs = {};
  int access = -1;
  bool folds_whole_rows = false;

  struct {
    int64_t extent = 0;
    int64_t stride = 0;
  } picked = {};

  bool reads_memory() const { return kind == Kind::load || kind == Kind::gather; }

  std::span<const int> operands() const { return {inputs.data(), static_cast<size_t>(arity)}; }
};

/// The longest row that a loop may keep in cache while it makes several passes over it.
inline constexpr int64_t max_whole_row = 8192;

struct Loop {
  Dims shape;  ///< Outermost axis first; there are at least two. The last is the vector axis.

  /// If not empty, it has one of the last two axes. Steps that read a reduction along these axes
  /// run once per result.
  AxisMask reduced = 0;

  /// Each row is in cache all at once, so any step may read a reduction along the last axis, which
  /// is then not among `reduced`.
  bool whole_rows = false;

  /// The last step is a store to memory that loads read in step with it.
  bool overwrites_input = false;

  std::vector<Step> steps;
  std::vector<Access> accesses;

  /// All that a step may touch. For a gather, that has one more axis than the loop.
  Layout layout_of(const Step& step) const;

  const Step& store_to(int buffer) const;

  /// Makes the store to `buffer` the last step, and sets `overwrites_input`.
  void overwrite_input_with(int buffer);

  /// The bytes that its loads and gathers, or its stores, touch, counting those of one buffer at
  /// most once.
  int64_t bytes_moved(Step::Kind kind) const;
};

/// The names of its operations, each once, in order.
std::string summarize(const Loop& loop);

/// Its steps, one per line.
std::string describe(const Loop& loop);

}  // namespace plait::plan

/// A loop together with its memory, and what can be told about its steps from that.
#pragma once

#include <cstdint>
#include <span>

#include "backend/accelerator.h"
#include "base/rounding.h"
#include "plan/loop.h"

namespace plait::gpu {

/// The most that one instruction loads or stores.
inline constexpr int64_t vector_bytes = 16;

inline bool moves_elements(const plan::Step& step) {
  return step.kind == plan::Step::Kind::load || step.kind == plan::Step::Kind::store;
}

/// Whether it reduces along `Loop::reduced`, and not along whole rows.
inline bool is_fold(const plan::Step& step) {
  return step.kind == plan::Step::Kind::reduce && !step.folds_whole_rows;
}

inline bool finds_position(const plan::Step& reduce) { return reduce.op->types == TypeRule::index; }

/// Whether it is a store that runs once for each result of the folds.
bool is_late_store(const plan::Loop& loop, const plan::Step& step);

/// The type in which a reduction folds, or compares its keys.
DType accumulator_of(const plan::Loop& loop, const plan::Step& reduce);

/// The most that one accumulator of any of its reductions takes, or zero if there are none.
int64_t accumulator_bytes(const plan::Loop& loop);

struct Job {
  const plan::Loop& loop;
  std::span<const Address> buffers;

  int last_axis() const { return loop.shape.size() - 1; }

  /// Of the first element that a step touches in memory.
  Address address_of(const plan::Step& step) const;

  bool is_constant(const plan::Step& step) const {
    return step.reads_memory() && address_of(step).buffer == nullptr;
  }

  /// The axes along which its access moves, if it has one.
  AxisMask moving_axes(const plan::Step& step) const;

  /// The greatest power of two, up to `vector_bytes`, that divides each address at which a step
  /// starts as it moves along `axes`.
  int64_t alignment(const plan::Step& step, AxisMask axes) const;

  /// Whether a step can load or store each `width` elements of a row at once.
  bool moves_packs(const plan::Step& step, int width) const;
};

}  // namespace plait::gpu

/// Shares among threads the work of a kernel that runs along the last axis of its operands.
#pragma once

#include <cstdint>

#include "backend/cpu/nest.h"
#include "backend/cpu/opaque.h"
#include "base/function_ref.h"
#include "base/rounding.h"

namespace plait::cpu {

/// In elements: sorting fewer does not repay handing them to another thread.
inline constexpr int64_t shortest_task = int64_t{1} << 14;

/// In elements: sorting this many takes milliseconds, and then an interrupt is worth asking about.
inline constexpr int64_t longest_task = int64_t{1} << 20;

/// The line along the last axis that is `index`th in C order.
inline Cursor line_of(Elements elements, int64_t index) {
  const Layout& layout = elements.layout;
  int64_t offset = layout.offset;
  for (int axis = layout.ndim() - 2; axis > 0; --axis) {
    offset += index % layout.shape[axis] * layout.strides[axis];
    index /= layout.shape[axis];
  }
  return {elements.base + offset + index * layout.strides[0], layout.strides.back()};
}

/// As `parallel_for`, and polls for interrupts between tasks.
void for_each_task(int64_t count, int workers, FunctionRef<void(int64_t index)> task);

/// The pieces into which `for_each_piece` cuts a run of elements, for a pass that does little with
/// each. All but the last have this length.
inline constexpr int64_t piece_length = int64_t{1} << 15;

constexpr int64_t piece_count(int64_t length) { return divide_up(length, piece_length); }

void for_each_piece(int64_t length, int workers,
                    FunctionRef<void(int64_t first, int64_t count)> pass);

/// Calls `task` on runs of lines that cover an array once. A run fits in cache, or is one line.
/// Either the threads share the runs, or else each task is told that it may use several `workers`.
void for_each_run_of_lines(const Dims& shape,
                           FunctionRef<void(int64_t first, int64_t count, int workers)> task);

}  // namespace plait::cpu

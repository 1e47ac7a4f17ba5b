/// Decides which operations wait in the graph, and keeps the work that waits bounded.
#pragma once

#include <cstdint>
#include <span>

#include "array/array.h"

namespace plait {

/// Work on at most this many elements runs at once: it stays in cache, so fusing it would save less
/// than planning costs.
inline constexpr int64_t small_size = 4096;

/// Whether every operation is finished by its own statement. `PLAIT_EAGER=1` turns it on.
bool is_eager();
void set_eager(bool eager);

/// Makes a pending node, as `Node::pending` does, with notes for the planner.
Value defer(const Op& op, DType dtype, Layout layout, std::span<Value> inputs, AxisMask axes = 0);

/// The array for a value made by `defer`. It is computed now if it must be: when `reads_shared`,
/// because foreign code could change what it reads, or when too much work is waiting.
Array finish_statement(Value value, bool reads_shared);

/// Computes pending arrays that keep much more memory alive than they need themselves. The host
/// calls it after it drops an array. It is cheap when there is nothing to do, and if it fails the
/// work just stays pending.
void release_pinned_memory() noexcept;

}  // namespace plait

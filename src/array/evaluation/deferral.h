/// Decides which operations wait in the graph, and keeps the work that waits bounded.
#pragma once

#include <cstdint>
#include <span>

#include "array/array.h"
#include "plan/costs.h"

namespace plait {

/// Work on at most this many elements runs at once, if its operands are computed.
using plan::small_size;

/// Whether every operation is finished by its own statement. `PLAIT_EAGER=1` turns it on.
bool is_eager();
void set_eager(bool eager);

/// Makes a pending node, as `Node::pending` does, with notes for the planner. If any input is on an
/// accelerator the node is too, and the other inputs are sent there.
Value defer(const Op& op, DType dtype, Layout layout, std::span<Value> inputs, AxisMask axes = 0);

/// As `defer`, on a given device and with the inputs where they are.
Value defer_on(Device* device, const Op& op, DType dtype, Layout layout, std::span<Value> inputs,
               AxisMask axes = 0);

/// The array for a value made by `defer`. It is computed now if it must be: when `reads_shared`,
/// because foreign code could change what it reads, or when too much work is waiting.
Array finish_statement(Value value, bool reads_shared);

/// Computes `node`, just given to a storage, or others, if too much work is waiting.
void bound_pending_work(const Ref<Node>& node);

/// Tells `release_pinned_memory` that a storage has let go of `node`.
void note_release(const Node& node);

/// Computes pending arrays that keep much more memory alive than they need themselves. The host
/// calls it after it drops an array. It is cheap when there is nothing to do, and if it fails the
/// work just stays pending.
void release_pinned_memory() noexcept;

}  // namespace plait

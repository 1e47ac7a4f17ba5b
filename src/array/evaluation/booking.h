/// The nodes whose memory is in use by work that is queued on streams.
///
/// The rest of the engine needs no checks of its own. What queued work writes is a pending node,
/// which is computed by waiting. What it reads has one more reference, and so is never overwritten.
#pragma once

#include <cstdint>

#include "device/stream.h"
#include "graph/node.h"

namespace plait {

struct Booking {
  Ref<Node> node;
  LastEvents users = {};  ///< The writer included.

  // While the node is pending.
  Ref<Buffer> memory = {};
  LastEvents writer = {};
};

/// Null if no unfinished work uses the node. If its writer has finished, the node is completed.
Booking* find_booking(const Node& node);

/// Finds or makes a node's booking.
Booking& book(const Ref<Node>& node);

/// Forgets a booking, because later work that waits for it has taken the memory over.
void cancel_booking(const Node& node);

/// A pending node for `bytes` that queued work will write. It must then be booked.
Ref<Node> queued_result(int64_t bytes);
bool is_queued_result(const Node& node);

/// Waits until such a node is complete. Raises RuntimeError if a fork left its writer behind.
void wait_for_writer(const Node& node);

// These two return whether they waited, and so may have let other threads in.

/// Waits for the queued work that uses a node. That is cheaper than a copy of the node.
bool wait_for_users(const Node& node);

/// Waits for some queued work, if too much memory is alive only for the sake of such work.
bool wait_for_booked_memory();

/// Completes the results of all finished work, and lets go of its memory.
void settle_bookings();

}  // namespace plait

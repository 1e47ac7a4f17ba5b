#include "array/evaluation/booking.h"

#include <limits>
#include <unordered_map>

#include "array/evaluation/deferral.h"
#include "base/error.h"

namespace plait {
namespace {

/// Arrays that only queued work keeps alive may take this much, besides the largest of them.
constexpr int64_t booked_allowance = int64_t{256} << 20;

/// It has no kernel, and so no place in the operation table.
constexpr Op queued_call{
    {.name = "queued call"}, Family::opaque, 0, std::numeric_limits<int>::min(), {}};

using Bookings = std::unordered_map<const Node*, Booking>;

/// Never destroyed, since workers may still be using the memory when exit begins.
Bookings& bookings = *new Bookings;
int64_t booked_bytes = 0;

/// Returns whether the booking is of no more use. A node whose writer is lost stays pending.
bool settle(Booking& booking) {
  const bool is_over = booking.users.are_over();
  if (booking.node->is_pending() && booking.writer.are_reached()) {
    booking.node->complete(std::move(booking.memory));
  }
  return is_over;
}

Bookings::iterator erase(Bookings::iterator entry) {
  const Node& node = *entry->first;
  booked_bytes -= node.bytes();
  note_release(node);
  return bookings.erase(entry);
}

}  // namespace

Booking* find_booking(const Node& node) {
  const auto entry = bookings.find(&node);
  if (entry == bookings.end()) return nullptr;
  if (!settle(entry->second)) return &entry->second;
  erase(entry);
  return nullptr;
}

Booking& book(const Ref<Node>& node) {
  const auto [entry, is_new] = bookings.try_emplace(node.get(), Booking{node});
  if (is_new) booked_bytes += node->bytes();
  return entry->second;
}

void cancel_booking(const Node& node) {
  if (const auto entry = bookings.find(&node); entry != bookings.end()) erase(entry);
}

Ref<Node> queued_result(int64_t bytes) {
  Ref<Node> node = Node::pending(queued_call, DType::uint8, c_layout({bytes}, 1), {});
  node->notes.weight = 1;
  node->notes.largest_input = bytes;
  return node;
}

bool is_queued_result(const Node& node) { return node.is_pending() && &node.op() == &queued_call; }

void wait_for_writer(const Node& node) {
  for (const Booking* booking = find_booking(node); node.is_pending();
       booking = find_booking(node)) {
    if (booking == nullptr) {
      throw RuntimeError(
          "a queued kernel was writing this array when the process forked, so only the parent has "
          "its values. Call plait.synchronize() before forking.");
    }
    booking->writer.synchronize();
  }
}

bool wait_for_users(const Node& node) {
  const auto entry = bookings.find(&node);
  if (entry == bookings.end()) return false;
  entry->second.users.synchronize();
  settle_bookings();
  return true;
}

bool wait_for_booked_memory() {
  if (booked_bytes <= booked_allowance) return false;
  settle_bookings();
  int64_t total = 0;
  const Booking* largest = nullptr;
  for (const auto& [node, booking] : bookings) {
    if (node->is_held()) continue;
    total += node->bytes();
    if (largest == nullptr || node->bytes() >= largest->node->bytes()) largest = &booking;
  }
  if (largest == nullptr || total - largest->node->bytes() <= booked_allowance) return false;
  return wait_for_users(*largest->node);
}

void settle_bookings() {
  for (auto entry = bookings.begin(); entry != bookings.end();) {
    entry = settle(entry->second) ? erase(entry) : std::next(entry);
  }
}

}  // namespace plait

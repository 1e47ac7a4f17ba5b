#include "array/evaluation/deferral.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "array/evaluation/booking.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/profile.h"
#include "array/evaluation/rehearsal.h"
#include "array/evaluation/transfer.h"
#include "array/placement.h"
#include "base/host.h"
#include "graph/traversal.h"
#include "graph/verify.h"

namespace plait {
namespace {

/// The most pending nodes that one value may need, which also bounds the graph's depth.
constexpr int max_weight = 320;

constexpr int max_pending_nodes = 4096;

/// Dead arrays may take this much, plus twice what their readers will take once computed.
constexpr int64_t orphan_allowance = int64_t{32} << 20;

bool eager = [] {
  const char* value = std::getenv("PLAIT_EAGER");
  return value != nullptr && !std::string_view(value).empty() && std::string_view(value) != "0";
}();

/// Whether anything has happened that could change `relieve_orphans`' mind.
bool orphans_changed = false;

/// A node's weight counts shared work once per path. When that looks heavy, count it properly.
bool is_too_heavy(Node& node) {
  if (node.notes.weight <= max_weight) return false;
  int count = 0;
  Visit().walk_inputs(node, [&](Node&) {
    ++count;
    return Next::enter;
  });
  node.notes.weight = count;
  return count > max_weight / 2;
}

/// Whether it may be computed unasked. A large expansion may not even fit in memory.
bool can_retire(const Node& node) {
  return node.is_held() && !is_queued_result(node) &&
         (node.bytes() <= orphan_allowance || !plan::is_expansion(node));
}

void evaluate_oldest() {
  std::vector<Ref<Node>> held;
  Node* node = Node::oldest_pending();
  for (int i = 0; i < max_pending_nodes / 2; ++i, node = node->next_pending()) {
    if (can_retire(*node)) held.emplace_back(node);
  }
  // Temporaries are older than the values that need them, which may all be in the newer half.
  for (; held.empty() && node != nullptr; node = node->next_pending()) {
    if (can_retire(*node)) held.emplace_back(node);
  }
  for (const Ref<Node>& oldest : held) evaluate(oldest);
}

void relieve_orphans() {
  if (!std::exchange(orphans_changed, false) || Node::orphan_bytes() <= orphan_allowance) return;
  const Visit pinning;
  std::vector<Ref<Node>> readers;
  int64_t reader_bytes = 0;
  int64_t largest_orphan = 0;
  for (Node* node = Node::oldest_pending(); node != nullptr; node = node->next_pending()) {
    for (const Use* input : node->inputs()) {
      const Node& source = *input->node;
      const bool pins = source.is_orphan() ? source.bytes() > small_size : pinning.contains(source);
      if (pins) pinning.insert(*node);
      if (source.is_orphan()) largest_orphan = std::max(largest_orphan, source.bytes());
    }
    if (!pinning.contains(*node) || !node->is_held()) continue;
    // An expansion is worth storing only if it reads a small part of something large.
    if (plan::is_expansion(*node) && node->bytes() > largest_orphan / 2) continue;
    readers.emplace_back(node);
    reader_bytes += node->bytes();
  }
  if (Node::orphan_bytes() > orphan_allowance + 2 * reader_bytes) evaluate(readers);
}

}  // namespace

bool is_eager() { return eager; }
void set_eager(bool value) { eager = value; }

Value defer(const Op& op, DType dtype, Layout layout, std::span<Value> inputs, AxisMask axes) {
  Device* const device = device_among(inputs);
  for (Value& input : inputs) {
    if (input.node->device() == device) continue;
    if (op.family == Family::opaque || !is_host_constant(input))
      input = transfer(std::move(input), device);
  }
  return defer_on(device, op, dtype, std::move(layout), inputs, axes);
}

Value defer_on(Device* device, const Op& op, DType dtype, Layout layout, std::span<Value> inputs,
               AxisMask axes) {
  if (device != nullptr) check_dtype(*device, dtype);
  const Ref<Node> node = Node::pending(op, dtype, std::move(layout), inputs, axes, device);
  if constexpr (address_sanitizer) verify(*node);
  plan::take_notes(*node);
  if (Profile::is_active()) node->notes.origin = Profile::current_origin();
  return node->value();
}

Array finish_statement(Value value, bool reads_shared) {
  Array array(std::move(value));
  if (array.is_computed()) return array;
  const Ref<Node> node = array.storage().node();
  if (reads_shared) {
    evaluate(node, shared_read_note);
  } else {
    bound_pending_work(node);
  }
  return array;
}

void bound_pending_work(const Ref<Node>& node) {
  if (node->is_pending() && (eager || is_too_heavy(*node))) evaluate(node);
  if (Rehearsal::current() != nullptr) return;  // It must not touch real arrays.
  if (Node::pending_count() > max_pending_nodes) evaluate_oldest();
  relieve_orphans();
}

void note_release(const Node& node) { orphans_changed |= node.use_count() > 0; }

void release_pinned_memory() noexcept {
  if (!orphans_changed) return;
  try {
    const Uninterrupted nobody_to_tell;
    relieve_orphans();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it recurs if the value is read
  }
}

}  // namespace plait

#include "array/launch.h"

#include <optional>
#include <vector>

#include "array/profile.h"
#include "array/schedule.h"
#include "backend/cpu/executor.h"
#include "backend/cpu/matmul.h"
#include "base/error.h"
#include "base/host.h"
#include "base/overlap.h"
#include "device/allocator.h"

namespace plait {
namespace {

using plan::Plan;
using plan::Step;

/// Below this, a new buffer is as likely to be in cache as the input's.
constexpr int64_t smallest_donation = int64_t{256} << 10;

/// A loop that overwrites its input can't be abandoned, so it must end soon after an interrupt.
constexpr double longest_donation_microseconds = 200'000;

bool is_output(const Plan& plan, const Node& node) {
  return node.is_pending() && plan.buffers.contains(const_cast<Node*>(&node));
}

/// Whether nothing can reach a computed node once the plan's outputs are complete.
bool dies_with(const Plan& plan, Node& input) {
  return Visit().walk_readers(input, [&](const Node& node) {
    if (is_output(plan, node)) return Next::skip;
    return node.is_reachable() ? Next::stop : Next::enter;
  });
}

bool reads_in_step(const plan::Loop& loop, int buffer, const Step& store) {
  const Layout written = loop.layout_of(store);
  return std::ranges::all_of(loop.steps, [&](const Step& step) {
    return step.kind != Step::Kind::load || loop.accesses[step.access].buffer != buffer ||
           in_step({nullptr, loop.layout_of(step), itemsize(step.dtype)},
                   {nullptr, written, itemsize(store.dtype)});
  });
}

/// An input whose memory can take the plan's first output, as in `x += y`. That saves memory, and
/// fetching the lines that the output would overwrite.
Node* find_donor(const Plan& plan) {
  const int64_t bytes = plan.buffers[0]->bytes();
  if (bytes < smallest_donation) return nullptr;
  const auto store = std::ranges::find_if(plan.loop.steps, [&](const Step& step) {
    return step.kind == Step::Kind::store && plan.loop.accesses[step.access].buffer == 0;
  });
  for (int buffer = 1; buffer < plan.buffers.size(); ++buffer) {
    Node& input = *plan.buffers[buffer];
    if (input.is_orphan() && input.bytes() == bytes && input.buffer()->is_reusable() &&
        reads_in_step(plan.loop, buffer, *store) && dies_with(plan, input)) {
      return &input;
    }
  }
  return nullptr;
}

}  // namespace

void run_detached(double microseconds, FunctionRef<void()> work) {
  constexpr double worth_unlocking = 20;
  microseconds < worth_unlocking ? work() : run_unlocked(work);
}

void launch(Plan& plan, std::string_view note, Node* destination) {
  const double microseconds = cpu::estimate_microseconds(plan.loop);
  const bool may_donate = destination == nullptr && microseconds < longest_donation_microseconds;
  Node* const donor = may_donate ? find_donor(plan) : nullptr;
  if (destination != nullptr) plan.buffers[0] = destination;
  if (donor != nullptr) plan.loop.overwrite_input_with(0);

  // These references tell other threads that the inputs are being read.
  struct Bound {
    Ref<Node> node;
    Ref<Buffer> result;
  };
  std::vector<Bound> bound;
  bound.reserve(plan.buffers.size());
  SmallVector<std::byte*, 32> addresses;
  NodeList outputs;
  for (Node* node : plan.buffers) {
    Ref<Buffer> result;
    if (node->is_pending()) {
      result = donor != nullptr && outputs.empty() ? donor->buffer() : allocate(node->bytes());
      outputs.push_back(node);
    }
    addresses.push_back(result ? result->data() : node->data());
    bound.push_back({Ref(node), std::move(result)});
  }
  for (const auto& [node, elements] : plan.recomputed) node->notes.recomputed += elements;

  const double start = Profile::is_active() ? Profile::now() : 0;
  const int origin = destination == nullptr ? plan.buffers[0]->notes.origin : 0;
  {
    const Claim claim(donor != nullptr ? std::span<Node* const>(outputs)
                                       : std::span<Node* const>());
    std::optional<Uninterrupted> cannot_be_undone;
    if (donor != nullptr) cannot_be_undone.emplace();
    run_detached(microseconds, [&] { cpu::run(plan.loop, addresses); });
  }
  for (auto& [node, result] : bound) {
    // Another thread may have got there first.
    if (result && node->is_pending()) node->complete(std::move(result));
  }
  if (start == 0) return;
  Profile::record({summarize(plan.loop), plan.shape, plan.loop.bytes_moved(Step::Kind::load),
                   plan.loop.bytes_moved(Step::Kind::store), Profile::line_of(origin),
                   std::string(note), start});
}

void launch_opaque(Node& node, std::string_view note) {
  PLAIT_INVARIANT(&node.op() == &op<"matmul">());
  const Value a = node.input(0);
  const Value b = node.input(1);
  const Value product = node.value();
  const Ref<Buffer> result = allocate(node.bytes());
  const double start = Profile::is_active() ? Profile::now() : 0;
  run_unlocked([&] {
    cpu::matmul(product.dtype, {result->data(), product.layout}, {a.node->data(), a.layout},
                {b.node->data(), b.layout});
  });
  if (node.is_pending()) node.complete(result);
  if (start == 0) return;
  const int64_t read = (distinct_size(a.layout) + distinct_size(b.layout)) * itemsize(a.dtype);
  Profile::record({"matmul", product.shape(), read, node.bytes(),
                   Profile::line_of(node.notes.origin), std::string(note), start});
}

}  // namespace plait

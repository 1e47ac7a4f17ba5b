#include "array/evaluation/launch.h"

#include <algorithm>
#include <vector>

#include "array/evaluation/profile.h"
#include "array/evaluation/rehearsal.h"
#include "array/evaluation/schedule.h"
#include "backend/cpu/loops/executor.h"
#include "base/host.h"
#include "base/overlap.h"

namespace plait {
namespace {

using plan::Plan;
using plan::Step;

/// Below this, a loop's new buffer is as likely to be in cache as its input's.
constexpr int64_t smallest_donation = int64_t{256} << 10;

/// A loop that overwrites its input can't be abandoned, so it must end soon after an interrupt.
constexpr double longest_donation_microseconds = 200'000;

/// Whether a computed node's memory is free for the taking once `outputs` are complete.
bool dies_with(const NodeList& outputs, Node& input) {
  if (!input.is_orphan() || !input.buffer() || !input.buffer()->is_reusable()) return false;
  return Visit().walk_readers(input, [&](Node& node) {
    if (outputs.contains(&node)) return Next::skip;
    return node.is_reachable() ? Next::stop : Next::enter;
  });
}

bool reads_in_step(const plan::Loop& loop, int buffer, const Step& store) {
  const Layout written = loop.layout_of(store);
  return std::ranges::all_of(loop.steps, [&](const Step& step) {
    if (!step.reads_memory() || loop.accesses[step.access].buffer != buffer) return true;
    return step.kind == Step::Kind::load &&
           in_step({nullptr, loop.layout_of(step), itemsize(step.dtype)},
                   {nullptr, written, itemsize(store.dtype)});
  });
}

/// An input whose memory can take the plan's first output, as in `x += y`. That saves memory, and
/// fetching the lines that the output would overwrite.
Node* find_donor(const Plan& plan, const NodeList& outputs) {
  const int64_t bytes = plan.buffers[0]->bytes();
  if (bytes < smallest_donation) return nullptr;
  for (int buffer = 1; buffer < plan.buffers.size(); ++buffer) {
    Node& input = *plan.buffers[buffer];
    if (input.bytes() == bytes && dies_with(outputs, input) &&
        reads_in_step(plan.loop, buffer, plan.loop.store_to(0))) {
      return &input;
    }
  }
  return nullptr;
}

/// The first input of a scatter, if the result can be made by changing that.
Node* find_donor(Node& node) {
  if (!node.op().updates_first_input) return nullptr;
  Node& first = *node.input(0).node;
  const auto is_first = [&](const Use* input) { return input->node.get() == &first; };
  const bool fits = first.bytes() == node.bytes() &&
                    std::ranges::count_if(node.inputs(), is_first) == 1 &&
                    same_places(node.input(0).layout, node.layout());
  return fits && dies_with({&node}, first) ? &first : nullptr;
}

/// The memory of one piece of work. Its references tell other threads that the inputs are being
/// read.
class Bindings {
 public:
  /// Each pending node gets a buffer: the first, that of `donor` if there is one.
  Bindings(std::span<Node* const> nodes, const Node* donor) : overwrites_input_(donor != nullptr) {
    bound_.reserve(nodes.size());
    for (Node* node : nodes) {
      Ref<Buffer> result;
      if (node->is_pending()) {
        result = donor != nullptr && outputs_.empty() ? donor->buffer() : allocate_result(*node);
        outputs_.push_back(node);
      }
      addresses_.push_back(result ? address_of(*result) : address_of(*node));
      bound_.push_back({Ref(node), std::move(result)});
    }
  }

  std::span<const Address> addresses() const { return addresses_; }

  std::vector<int> numbers(Rehearsal& rehearsal) const {
    std::vector<int> numbers;
    numbers.reserve(bound_.size());
    for (const auto& [node, result] : bound_) {
      numbers.push_back(result ? Rehearsal::number_of(*result) : rehearsal.number_of(*node));
    }
    return numbers;
  }

  void run(double microseconds, FunctionRef<void()> work) const {
    if (!overwrites_input_) return run_detached(microseconds, work);
    const Claim claim(outputs_);
    const Uninterrupted cannot_be_undone;
    run_detached(microseconds, work);
  }

  void publish() {
    for (auto& [node, result] : bound_) {
      // Another thread may have got there first.
      if (result && node->is_pending()) node->complete(std::move(result));
    }
  }

 private:
  struct Bound {
    Ref<Node> node;
    Ref<Buffer> result;
  };

  std::vector<Bound> bound_;
  SmallVector<Address, 16> addresses_;
  NodeList outputs_;
  bool overwrites_input_;
};

/// An opaque node's work, with no buffers yet.
Action action_of(const Node& node) {
  Action action{.buffers = {}, .shape = node.layout().shape, .op = &node.op(), .axes = node.axes()};
  action.operands.reserve(node.inputs().size() + 1);
  action.operands.push_back({node.layout(), node.dtype()});
  for (const Use* input : node.inputs()) action.operands.push_back({input->layout, input->dtype});
  const bool is_download = &node.op() == &op<"transfer">() && node.device() == nullptr;
  action.device = is_download ? node.input(0).node->device() : node.device();
  return action;
}

/// Runs an action, or in a rehearsal writes it down, and completes its outputs.
void perform(Action action, Bindings& memory, double microseconds, int origin,
             std::string_view note) {
  if (Rehearsal* rehearsal = Rehearsal::current()) {
    action.buffers = memory.numbers(*rehearsal);
    rehearsal->actions.push_back(std::move(action));
    return memory.publish();
  }
  const double start = Profile::is_active() ? Profile::now() : 0;
  memory.run(microseconds, [&] { run(action, memory.addresses()); });
  memory.publish();
  if (start != 0) Profile::record(record_of(action, start, Profile::line_of(origin), note));
}

}  // namespace

void run_detached(double microseconds, FunctionRef<void()> work) {
  constexpr double worth_unlocking = 20;
  microseconds < worth_unlocking ? work() : run_unlocked(work);
}

void launch(Plan& plan, std::string_view note, Node* destination) {
  if (destination != nullptr) plan.buffers[0] = destination;
  Device* const device = plan.buffers[0]->device();
  const double microseconds = device == nullptr ? cpu::estimate_microseconds(plan.loop) : 0;
  NodeList outputs;
  for (Node* node : plan.buffers) {
    if (node->is_pending()) outputs.push_back(node);
  }
  const Rehearsal* const planning = Rehearsal::current();
  const bool may_donate = destination == nullptr && (planning == nullptr || !planning->may_fail) &&
                          microseconds < longest_donation_microseconds;
  const Node* const donor = may_donate ? find_donor(plan, outputs) : nullptr;
  if (donor != nullptr) plan.loop.overwrite_input_with(0);
  Bindings memory(plan.buffers, donor);
  for (const auto& [node, elements] : plan.recomputed) node->notes.recomputed += elements;

  const int origin = destination == nullptr ? plan.buffers[0]->notes.origin : 0;
  perform({.buffers = {}, .loop = std::move(plan.loop), .shape = plan.shape, .device = device},
          memory, microseconds, origin, note);
}

void launch_opaque(Node& node, std::string_view note) {
  NodeList nodes{&node};
  for (const Use* input : node.inputs()) nodes.push_back(input->node.get());
  Bindings memory(nodes, find_donor(node));
  Action action = action_of(node);
  const double microseconds = estimate_microseconds(action);
  perform(std::move(action), memory, microseconds, node.notes.origin, note);
}

double estimate_microseconds(const Node& opaque) {
  return estimate_microseconds(action_of(opaque));
}

}  // namespace plait

#include "array/write.h"

#include <algorithm>

#include "array/elementwise.h"
#include "array/evaluation/booking.h"
#include "array/evaluation/compute.h"
#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/launch.h"
#include "array/evaluation/readers.h"
#include "array/evaluation/schedule.h"
#include "array/evaluation/transfer.h"
#include "array/placement.h"
#include "array/tracing/record.h"
#include "backend/cpu/direct.h"
#include "backend/cpu/loops/executor.h"
#include "base/error.h"
#include "base/host.h"

namespace plait {
namespace {

/// One write. Any step that computes something may let other threads in, so each such step starts
/// the attempt again; only the last, which changes the storage, can't be undone.
class Write {
 public:
  Write(const Array& target, Value source, bool reads_shared)
      : target_(target),
        storage_(target.storage()),
        source_(std::move(source)),
        reads_shared_(reads_shared) {}

  void run() {
    do {
      wait_until([&] { return !storage_.is_being_written() && !Claim::blocks(*source_.node); });
    } while (!attempt());
  }

 private:
  /// How the source's reads of memory lie against the region that is written.
  enum class Overlap : uint8_t { none, in_step, hazard };

  Region region() const {
    return {storage_.node()->data(), target_.layout(), itemsize(target_.dtype())};
  }

  bool attempt() {
    if (source_.node == storage_.node() && same_places(source_.layout, target_.layout()))
      return true;
    if (should_swap()) return swap();
    if (!target_.is_computed()) {
      evaluate(Ref(storage_.node()));
      return false;
    }
    if (is_small_copy())
      return commit(overlap_of(source_.node->data(), source_.layout, source_.dtype));

    plan::Plan plan = plan::plan_write(source_, target_.layout(), {.allowed = !Claim::any()});
    if (!plan.prerequisites.empty()) {
      evaluate(std::vector<Ref<Node>>(plan.prerequisites.begin(), plan.prerequisites.end()));
    } else if (would_hold_off_interrupts(plan.loop)) {
      source_ = snapshot(std::move(source_));
    } else {
      return commit(overlap_of(plan), &plan);
    }
    return false;
  }

  /// A write can't be abandoned, so long work is done before it, if the extra copy hardly counts.
  bool would_hold_off_interrupts(const plan::Loop& loop) const {
    constexpr double longest_microseconds = 200'000;
    constexpr double microseconds_per_byte = 0.005;  // About twenty times what a copy takes.
    const auto bytes = static_cast<double>(target_.size() * itemsize(target_.dtype()));
    const double limit = std::max(longest_microseconds, bytes * microseconds_per_byte);
    return source_.node->is_pending() && target_.device() == nullptr &&
           cpu::estimate_microseconds(loop) > limit;
  }

  bool is_small_copy() const { return is_readable(source_) && target_.size() <= small_size; }

  /// Overwriting all of a private storage just gives it another value, which can stay pending.
  bool should_swap() const {
    if (storage_.is_shared() || !covers_storage(target_)) return false;
    const bool can_wait = !reads_shared_ && !is_eager() && !is_small_copy();
    return can_wait || !target_.is_computed();
  }

  bool swap() {
    if (reads_shared_ || !can_adopt(source_, target_.layout())) {
      source_ = convert(std::move(source_), target_.dtype(), target_.layout());
    }
    if (std::exchange(reads_shared_, false)) {
      evaluate(source_.node, shared_read_note);
      return false;
    }
    storage_.replace(source_.node);
    bound_pending_work(source_.node);
    return true;
  }

  Overlap overlap_of(const std::byte* base, const Layout& layout, DType dtype) const {
    return may_overlap({base, layout, itemsize(dtype)}, region()) ? Overlap::hazard : Overlap::none;
  }

  Overlap overlap_of(const plan::Plan& plan) const {
    const plan::Loop& loop = plan.loop;
    const plan::Step& store = loop.store_to(0);
    const Layout written = loop.layout_of(store);
    Overlap overlap = Overlap::none;
    for (const plan::Step& step : loop.steps) {
      if (!step.reads_memory()) continue;
      const Node* const node = plan.buffers[loop.accesses[step.access].buffer];
      // Only foreign memory can lie under two nodes.
      if (node != storage_.node().get() && !storage_.is_shared()) continue;
      const Layout read = loop.layout_of(step);
      if (overlap_of(node->data(), read, step.dtype) == Overlap::none) continue;
      if (step.kind == plan::Step::Kind::gather ||
          !in_step({node->data(), read, itemsize(step.dtype)},
                   {storage_.node()->data(), written, itemsize(store.dtype)})) {
        return Overlap::hazard;
      }
      overlap = Overlap::in_step;
    }
    return overlap == Overlap::in_step && may_overlap_itself(region()) ? Overlap::hazard : overlap;
  }

  /// Writes in place if nothing is in the way. Otherwise it takes the cheaper of two courses:
  /// writing to new memory, or clearing the way and trying again.
  bool commit(Overlap overlap, plan::Plan* plan = nullptr) {
    const bool is_shared = storage_.is_shared();
    const Readers readers = is_shared ? Readers() : find_readers(storage_, region(), &source_);
    if (readers.empty() && overlap != Overlap::hazard) {
      if (overlap == Overlap::in_step) plan->loop.overwrite_input_with(0);
      write_in_place(plan, readers.include_source);
      return true;
    }
    if (readers.immovable && wait_for_users(*storage_.node())) return false;
    if (!is_shared) {
      const std::optional<Surroundings> around = Surroundings::of(*storage_.node(), region());
      if (readers.immovable || is_cheaper_to_move(around, readers, overlap)) {
        around ? write_elsewhere(plan, *around) : relocate(storage_);
        return around.has_value();
      }
    }
    if (readers.empty()) {
      source_ = snapshot(std::move(source_));
    } else {
      evaluate(readers.nodes);
    }
    return false;
  }

  bool is_cheaper_to_move(const std::optional<Surroundings>& around, const Readers& readers,
                          Overlap overlap) const {
    const int64_t moving = around ? around->cost : storage_.node()->bytes();
    // A source that is in its own way has to be stored and then copied.
    const int64_t staging = overlap == Overlap::hazard ? 2 * target_.size() * region().itemsize : 0;
    // Moving leaves the old memory alive for its readers, so it must be clearly cheaper.
    return moving <= small_size || moving + moving / 4 < readers.bytes + staging;
  }

  void write_in_place(plan::Plan* plan, bool overwrites_source) {
    Node* const source = source_.node.get();
    {
      const WriteInFlight in_flight(storage_);
      const Claim claim({&source, overwrites_source ? 1U : 0U});
      fill(*storage_.node(), plan);
    }
    if (overwrites_source && source->is_pending() && source->reference_count() > 1) {
      source->redirect(target_.value());
    }
  }

  void write_elsewhere(plan::Plan* plan, const Surroundings& around) {
    const WriteInFlight in_flight(storage_);
    Ref<Node> fresh = Node::computed(allocate_result(*storage_.node()));
    fill(*fresh, plan);
    around.copy(*storage_.node(), *fresh);
    storage_.replace(std::move(fresh));
  }

  void fill(Node& destination, plan::Plan* plan) {
    if (plan != nullptr) return launch(*plan, {}, &destination);
    cpu::copy_elements(target_.dtype(), destination.data(), target_.layout(), source_.node->data(),
                       source_.layout);
  }

  const Array& target_;
  Storage& storage_;
  Value source_;
  bool reads_shared_;
};

/// The source as an array of the target's shape and type, on its device.
Array conform(Operand source, const Array& target) {
  Array values = source.is_array() ? source.array() : source.number().to_array(target.dtype());
  values = values.view(spread_over(values.layout(), target.shape()));
  if (values.dtype() == target.dtype() && values.device() == target.device()) return values;
  values = values.view(without_repeats(values.layout()));
  if (values.dtype() != target.dtype()) values = astype(values, target.dtype());
  values = to_device(values, target.device());
  return values.view(broadcast_layout(values.layout(), target.shape()));
}

void assign_traced(const Array& target, const Array& source) {
  const bool is_itself =
      &source.storage() == &target.storage() && same_places(source.layout(), target.layout());
  if (is_itself || target.size() == 0) return;
  record_write(target, source, [&] { write(target, source.value(), source.is_shared()); });
}

}  // namespace

bool covers_storage(const Array& array) {
  const int64_t size = itemsize(array.dtype());
  return array.size() * size == array.storage().node()->bytes() && is_packed(array.layout(), size);
}

Layout spread_over(Layout source, const Dims& shape) {
  const Dims given = source.shape;
  while (source.ndim() > shape.size() && source.shape[0] == 1) {
    source.shape.erase(0);
    source.strides.erase(0);
  }
  if (!broadcasts_to(source.shape, shape)) {
    throw ValueError("could not broadcast input array from shape ", given, " into shape ", shape);
  }
  return broadcast_layout(source, shape);
}

void check_writable(const Array& target) {
  if (target.is_writable()) return;
  throw ValueError("assignment destination is read-only: a ", target.dtype(), " array of shape ",
                   target.shape());
}

void write(const Array& target, Value source, bool reads_shared) {
  if (target.size() == 0) return;
  if (source.node->device() != target.device()) [[unlikely]] {
    source = transfer(std::move(source), target.device());
  }
  Write(target, std::move(source), reads_shared).run();
}

void assign(const Array& target, Operand source) {
  check_writable(target);
  if (target.is_traced() || (source.is_array() && source.array().is_traced())) {
    return assign_traced(target, conform(source, target));
  }
  Value value =
      source.is_array() ? source.array().value() : constant(source.number(), target.dtype());
  value.layout = spread_over(std::move(value.layout), target.shape());
  write(target, cast(std::move(value), target.dtype()),
        source.is_array() && source.array().is_shared());
}

void assign_where(const Array& target, const Array& mask, Operand source) {
  check_writable(target);
  apply<"where">({mask, conform(source, target), target}, {.out = &target});
}

void assign_element(const Array& target, int64_t offset, const std::byte* bytes) {
  check_writable(target);
  if (target.storage().is_ready_to_write() && target.is_at_hand()) {
    return copy_element(target.storage().node()->data() + offset, bytes, target.dtype());
  }
  assign(target.view({{}, {}, offset}), Array::scalar(bytes, target.dtype()));
}

}  // namespace plait

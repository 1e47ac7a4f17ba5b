#include "transform/jit.h"

#include <algorithm>
#include <cstring>

#include "array/elementwise.h"
#include "array/evaluation/evaluate.h"
#include "array/placement.h"
#include "array/sharing.h"
#include "transform/jit_plan.h"

namespace plait {

struct Compiled::State : JitPlan {
  using JitPlan::JitPlan;

  bool writes = std::ranges::any_of(inputs, &Input::is_written);
};

namespace {

using Storages = SmallVector<Storage*, 16>;

Storages storages_of(const JitPlan& plan, std::span<const Array> arguments) {
  Storages storages;
  for (const JitPlan::Input& input : plan.inputs) {
    storages.push_back(input.captured ? input.captured.get()
                                      : &arguments[input.argument].storage());
  }
  return storages;
}

bool has_form(const Array& array, const JitPlan::View& view) {
  return array.dtype() == view.dtype && array.shape() == view.layout.shape &&
         array.strides() == view.layout.strides && array.is_writable() == view.is_writable &&
         array.is_scalar() == view.is_scalar && array.is_weak() == view.is_weak;
}

/// Whether a write to one input could change another, which the plan takes to be separate.
bool are_entangled(const JitPlan& plan, const Storages& storages) {
  Storages sorted = storages;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return true;
  for (int i = 0; i < storages.size(); ++i) {
    if (!plan.inputs[i].is_written() || !storages[i]->is_shared()) continue;
    const Node& written = *storages[i]->node();
    for (const Storage* other : storages) {
      if (other == storages[i] || !other->is_shared()) continue;
      const Node& node = *other->node();
      const std::less<> before;
      if (before(node.data(), written.data() + written.bytes()) &&
          before(written.data(), node.data() + node.bytes())) {
        return true;
      }
    }
  }
  return false;
}

/// Computes the inputs, and clears the way to write those that are written. Each step of that may
/// let another thread in, so it ends only when all are ready at once.
void prepare(const JitPlan& plan, const Storages& storages) {
  for (bool is_ready = false; !std::exchange(is_ready, true);) {
    std::vector<Ref<Node>> pending;
    for (const Storage* storage : storages) {
      if (storage->node()->is_pending()) pending.push_back(storage->node());
    }
    if (!pending.empty()) {
      evaluate(pending);
      is_ready = false;
      continue;
    }
    for (int i = 0; i < storages.size(); ++i) {
      if (!plan.inputs[i].is_written() || storages[i]->is_ready_to_write()) continue;
      make_ready_to_write(*storages[i]);
      is_ready = false;
    }
  }
}

/// How far an input's first argument lies from where it did when it was traced.
int64_t drift(const JitPlan& plan, int input, std::span<const Array> arguments) {
  const int argument = plan.inputs[input].argument;
  return argument < 0
             ? 0
             : arguments[argument].layout().offset - plan.arguments[argument].layout.offset;
}

void copy_contents(const Node& to, const Node& from) {
  if (to.device() == nullptr) {
    std::memcpy(to.data(), from.data(), from.bytes());
  } else {
    accelerator(*to.device()).copy(address_of(to), address_of(from), from.bytes());
  }
}

/// Runs the program, leaves written inputs with their new contents, and returns the results.
std::vector<Ref<Storage>> run(const JitPlan& plan, const Storages& storages,
                              std::span<const Array> arguments) {
  SmallVector<Address, 64> addresses(static_cast<int>(plan.program->buffer_count()));
  const auto provide = [&](int buffer, int64_t bytes, Device* device) {
    Ref<Node> node = allocate_node(bytes, device);
    addresses[buffer] = address_of(*node);
    return node;
  };
  std::vector<Ref<Storage>> results;
  results.reserve(plan.results.size());
  for (const auto& [buffer, bytes, device] : plan.results)
    results.push_back(make_ref<Storage>(provide(buffer, bytes, device)));

  std::vector<Ref<Node>> being_read;
  being_read.reserve(storages.size());
  std::vector<std::pair<Storage*, Ref<Node>>> moves;
  std::vector<std::unique_ptr<WriteInFlight>> writes;
  for (int i = 0; i < storages.size(); ++i) {
    const JitPlan::Input& input = plan.inputs[i];
    being_read.push_back(storages[i]->node());
    addresses[input.buffer] = address_of(*being_read.back()) + drift(plan, i, arguments);
    if (!input.is_written()) continue;
    writes.push_back(std::make_unique<WriteInFlight>(*storages[i]));
    if (input.final_buffer != input.buffer)
      moves.emplace_back(storages[i], provide(input.final_buffer, input.bytes, input.device));
  }
  plan.program->run(addresses);
  for (auto& [storage, node] : moves) {
    if (storage->is_shared()) {
      copy_contents(*storage->node(), *node);
    } else {
      storage->replace(std::move(node));
    }
  }
  return results;
}

}  // namespace

Compiled::Compiled(const ArrayFunction& function, const Arrays& arguments, Arrays& outputs)
    : state_(std::make_unique<State>(function, arguments, outputs)) {}

Compiled::Compiled(Compiled&&) noexcept = default;
Compiled& Compiled::operator=(Compiled&&) noexcept = default;
Compiled::~Compiled() = default;

bool Compiled::leaves_state() const { return state_->leaves_state; }

bool Compiled::accepts(std::span<const Array> arguments) const {
  const State& plan = *state_;
  if (arguments.size() != plan.arguments.size() || default_device() != plan.default_device)
    return false;
  const Storages storages = storages_of(plan, arguments);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const JitPlan::View& traced = plan.arguments[i];
    const JitPlan::Input& input = plan.inputs[traced.input];
    const Storage& storage = arguments[i].storage();
    if (!has_form(arguments[i], traced) || &storage != storages[traced.input]) return false;
    if (arguments[i].device() != input.device) return false;
    const int64_t moved = arguments[i].layout().offset - traced.layout.offset;
    const bool fits = input.floats ? moved == drift(plan, traced.input, arguments)
                                   : moved == 0 && storage.node()->bytes() == input.bytes;
    if (!fits) return false;
  }
  return !plan.writes || !are_entangled(plan, storages);
}

Arrays Compiled::operator()(std::span<const Array> arguments) const {
  const State& plan = *state_;
  const Storages storages = storages_of(plan, arguments);
  prepare(plan, storages);
  const std::vector<Ref<Storage>> results = run(plan, storages, arguments);

  Arrays outputs;
  outputs.reserve(plan.outputs.size());
  for (const JitPlan::View& view : plan.outputs) {
    if (view.constant) {
      outputs.push_back(copy(*view.constant));
      continue;
    }
    Layout layout = view.layout;
    if (view.input >= 0) layout.offset += drift(plan, view.input, arguments);
    outputs.emplace_back(view.input >= 0 ? Ref(storages[view.input]) : results[view.result],
                         std::move(layout), view.dtype, view.is_writable);
    outputs.back().set_scalar(view.is_scalar);
  }
  return outputs;
}

}  // namespace plait

#include "plan/lowering.h"

#include <algorithm>

#include "plan/costs.h"
#include "plan/loop_order.h"

namespace plait::plan {
namespace {

class Lowering {
 public:
  Lowering(const Fusion& fusion, std::span<const Output> outputs)
      : fusion_(fusion), outputs_(outputs), values_(static_cast<int>(fusion.instances.size())) {
    plan_.loop.steps.reserve(fusion.instances.size() + outputs.size());
    plan_.loop.accesses.reserve(fusion.instances.size() / 2 + outputs.size() + 1);
    for (const Output& output : outputs) {
      plan_.buffers.push_back(output.completes_node() ? output.node : nullptr);
    }
    if (!outputs[0].completes_node()) temporary_ = newest_held();
  }

  Plan run() && {
    // Folding last leaves the element-wise steps in one run, which a back end can compile as one.
    const Flags waits = find_final_folds();
    for (const bool turn : {false, true}) {
      for (int index = values_.size() - 1; index >= 0; --index) {
        if (!fusion_.instances[index].node->is_pending() || waits[index] != turn) continue;
        is_gather(*fusion_.instances[index].node) ? gather(index) : compute(index);
        store_outputs(index);
        keep_if_worthwhile(index);
      }
    }
    if (!outputs_[0].node->is_pending()) store_outputs(fusion_.outputs[0]);
    plan_.shape = fusion_.domain.shape;
    arrange_axes(plan_.loop, fusion_.domain);
    return std::move(plan_);
  }

 private:
  /// An instance's step, and what it would take to compute it again after this loop.
  struct Lowered {
    int step = -1;
    int cost = load_cost;
    bool pins_orphans = false;
  };

  using Flags = SmallVector<bool, 64>;

  /// The reductions that no step along the rows needs, and whatever follows from them.
  Flags find_final_folds() const {
    Flags is_read(values_.size());
    for (const Instance& instance : fusion_.instances) {
      if (!instance.node->is_pending()) continue;
      for (int slot = 0; slot < instance.node->op().arity; ++slot)
        is_read[instance.inputs[slot]] = true;
    }
    Flags waits(values_.size());
    for (int index = values_.size() - 1; index >= 0; --index) {
      const Instance& instance = fusion_.instances[index];
      if (!instance.node->is_pending()) continue;
      const Op& operation = instance.node->op();
      waits[index] = operation.family == Family::reduction &&
                     (!is_read[index] || instance.placement.fixed_axes() == fusion_.domain.reduced);
      for (int slot = 0; slot < operation.arity; ++slot)
        waits[index] |= waits[instance.inputs[slot]];
    }
    return waits;
  }

  /// The right-hand side of a write is held while the statement runs, though it seldom has a name.
  const Node* newest_held() const {
    for (const Instance& instance : fusion_.instances) {
      if (instance.node->is_pending() && instance.node->is_held()) return instance.node;
    }
    return nullptr;
  }

  int add(const Step& step) {
    plan_.loop.steps.push_back(step);
    return static_cast<int>(plan_.loop.steps.size()) - 1;
  }

  int add_access(const Placement& placement, int buffer = Access::no_buffer) {
    plan_.loop.accesses.push_back({placement, buffer});
    return static_cast<int>(plan_.loop.accesses.size()) - 1;
  }

  int buffer_of(Node* node) {
    const auto* known = std::ranges::find(plan_.buffers, node);
    if (known != plan_.buffers.end()) return static_cast<int>(known - plan_.buffers.begin());
    plan_.buffers.push_back(node);
    return plan_.buffers.size() - 1;
  }

  /// Loads are left until they are needed, which keeps few values alive at once.
  const Lowered& value_of(int index) {
    Lowered& value = values_[index];
    if (value.step >= 0) return value;
    const Instance& instance = fusion_.instances[index];
    const int access = add_access(instance.placement, buffer_of(instance.node));
    const bool is_large = fusion_.domain.reach(instance.placement) > small_size;
    value = {add({.kind = Step::Kind::load, .dtype = instance.dtype, .access = access}),
             is_large ? load_cost : 0, is_large && instance.node->is_orphan()};
    return value;
  }

  void compute(int index) {
    const Instance& instance = fusion_.instances[index];
    const Op& operation = instance.node->op();
    Step step{Step::Kind::apply, instance.dtype, &operation, operation.arity};
    Lowered value{.cost = static_cast<int>(operation.cost)};
    for (int slot = 0; slot < step.arity; ++slot) {
      const Lowered& input = value_of(instance.inputs[slot]);
      step.inputs[slot] = input.step;
      value.cost = std::min(value.cost + input.cost, 2 * round_trip_cost);
      value.pins_orphans |= input.pins_orphans;
    }
    total_cost_ += static_cast<int>(operation.cost);
    if (operation.family == Family::generator) {
      step.kind = Step::Kind::position;
      step.access = add_access(in_elements(instance));
    } else if (operation.family == Family::reduction) {
      step.kind = Step::Kind::reduce;
      const AxisMask axes = instance.placement.fixed_axes();
      step.folds_whole_rows = axes != fusion_.domain.reduced;
      if (operation.types == TypeRule::index) step.access = add_access(positions_along(axes));
    }
    const bool is_copy =
        &operation == &op<"astype">() && plan_.loop.steps[step.inputs[0]].dtype == step.dtype;
    value.step = is_copy ? step.inputs[0] : add(step);
    values_[index] = value;
  }

  void gather(int index) {
    const Instance& instance = fusion_.instances[index];
    const Node& node = *instance.node;
    const Instance& source = fusion_.instances[instance.inputs[0]];
    const Lowered& positions = value_of(instance.inputs[1]);
    const Layout& layout = node.input(0).layout;
    const int axis = picked_axis(node);
    const int step = add({.kind = Step::Kind::gather,
                          .dtype = instance.dtype,
                          .op = &node.op(),
                          .arity = 1,
                          .inputs = {positions.step},
                          .access = add_access(source.placement, buffer_of(source.node)),
                          .picked = {layout.shape[axis], layout.strides[axis]}});
    const auto cost = static_cast<int>(node.op().cost);
    total_cost_ += cost;
    values_[index] = {step, cost, positions.pins_orphans || source.node->is_orphan()};
  }

  static Placement in_elements(const Instance& instance) {
    Placement placement = instance.placement;
    placement.offset /= itemsize(instance.dtype);
    for (int64_t& stride : placement.strides) stride /= itemsize(instance.dtype);
    return placement;
  }

  /// Counts along some axes in C order, whatever order the loop takes them in.
  Placement positions_along(AxisMask axes) const {
    const Domain& domain = fusion_.domain;
    Placement placement{Dims(domain.shape.size())};
    int64_t stride = 1;
    for (int axis = domain.shape.size() - 1; axis >= 0; --axis) {
      if (!has_axis(axes, axis)) continue;
      placement.strides[axis] = stride;
      stride *= domain.shape[axis];
    }
    return placement;
  }

  void store(int index, const Placement& placement, int buffer) {
    const int step = value_of(index).step;
    add({.kind = Step::Kind::store,
         .dtype = fusion_.instances[index].dtype,
         .arity = 1,
         .inputs = {step},
         .access = add_access(placement, buffer)});
    if (plan_.buffers[buffer] != nullptr) values_[index] = {step};
  }

  void store_outputs(int index) {
    for (int i = 0; i < fusion_.outputs.size(); ++i) {
      if (fusion_.outputs[i] != index) continue;
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has the shape of what was fused
      store(index, *fusion_.domain.place(*outputs_[i].destination, outputs_[i].fixed), i);
    }
  }

  void keep_if_worthwhile(int index) {
    const Instance& instance = fusion_.instances[index];
    Node* const node = instance.node;
    if (!instance.needed_later || plan_.buffers.contains(node)) return;
    const bool may_be_named = node != temporary_ || node->notes.recomputed > 0;
    if (may_be_named && is_written_once(instance) && !is_left_to_reductions(*node, total_cost_) &&
        is_worth_storing(*node, values_[index].cost, values_[index].pins_orphans)) {
      return store(index, instance.placement, buffer_of(node));
    }
    const int64_t elements = fusion_.domain.reach(instance.placement);
    plan_.recomputed.push_back({node, std::max(elements, small_size)});
  }

  bool is_written_once(const Instance& instance) const {
    const AxisMask fixed = instance.placement.fixed_axes();
    return (fixed == 0 || fusion_.domain.folds(fixed)) &&
           fusion_.domain.covers(instance.placement, *instance.node);
  }

  const Fusion& fusion_;
  std::span<const Output> outputs_;
  SmallVector<Lowered, 64> values_;
  int total_cost_ = 0;  // Of the steps so far.
  const Node* temporary_ = nullptr;
  Plan plan_;
};

}  // namespace

Plan lower(const Fusion& fusion, std::span<const Output> outputs) {
  return Lowering(fusion, outputs).run();
}

}  // namespace plait::plan

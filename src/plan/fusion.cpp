#include "plan/fusion.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "plan/costs.h"

namespace plait::plan {
namespace {

/// Bounds the growth of a loop when views of views multiply.
constexpr int max_instances_per_node = 16;

/// Steps after a reduction run on few elements at a time, so a long run of them is better apart.
constexpr int max_steps_after_reduction = 16;

/// An output's or an instance's need for a pending node.
struct Demand {
  Node* node;
  DType dtype;
  Placement placement;
  const Use* use;  ///< Null for an output.
  int reader;      ///< The instance or the output.
  int slot;        ///< Which of the instance's inputs.
  OutputMask outputs;
  bool every_index;  ///< It is needed all along the reduced axes, and not just after them.
};

/// The demands for one node at one placement.
struct Site {
  int demand;  ///< The first.
  OutputMask outputs;
  bool every_index;
};

/// Where a gather would read if all its positions were zero.
Layout unmoved_source(const Node& gather) {
  Layout layout = gather.input(0).layout;
  layout.shape = gather.layout().shape;
  layout.strides[picked_axis(gather)] = 0;
  return layout;
}

/// Whether a gather's rows run across its source's. Tiles would then waste most of each cache line.
bool runs_against_grain(const Node& gather) {
  const Layout& source = gather.input(0).layout;
  int last = source.ndim() - 1;
  while (last > picked_axis(gather) && source.shape[last] == 1) --last;
  return std::abs(source.strides[last]) > std::abs(source.strides[picked_axis(gather)]);
}

class Fuser {
 public:
  Fuser(const Domain& domain, std::span<const Output> outputs) : outputs_(outputs) {
    fusion_.domain = domain;
    fusion_.instances.reserve(32);
    demands_.reserve(32);
  }

  Fusion run() && {
    fusion_.outputs.resize(static_cast<int>(outputs_.size()));
    for (int i = 0; i < std::ssize(outputs_); ++i) {
      const Output& output = outputs_[i];
      std::optional<Placement> placement = domain().place(*output.view, output.fixed);
      PLAIT_INVARIANT(placement);
      const bool every_index = output.fixed == 0 || output.fixed != domain().reduced;
      demand({output.node, output.dtype, *placement, nullptr, i, 0, 1U << i, every_index});
    }
    while (!queue_.empty()) decide_newest();
    return std::move(fusion_);
  }

 private:
  Domain& domain() { return fusion_.domain; }
  const Placement& placement_of(const Site& site) { return demands_[site.demand].placement; }

  auto by_age() const {
    return [this](int a, int b) {
      return demands_[a].node->sequence() < demands_[b].node->sequence();
    };
  }

  void demand(Demand demand) {
    if (!demand.node->is_pending()) return supply(demand, load(demand));
    queue_.push_back(static_cast<int>(demands_.size()));
    demands_.push_back(std::move(demand));
    std::push_heap(queue_.begin(), queue_.end(), by_age());
  }

  void supply(const Demand& demand, int instance) {
    (demand.use == nullptr ? fusion_.outputs[demand.reader]
                           : fusion_.instances[demand.reader].inputs[demand.slot]) = instance;
  }

  int add_instance(const Demand& demand) {
    fusion_.instances.push_back({demand.node, demand.dtype, demand.placement});
    return static_cast<int>(fusion_.instances.size()) - 1;
  }

  int load(const Demand& demand) {
    for (int i = 0; i < std::ssize(fusion_.instances); ++i) {
      const Instance& known = fusion_.instances[i];
      if (known.node == demand.node && known.dtype == demand.dtype &&
          known.placement == demand.placement) {
        return i;
      }
    }
    return add_instance(demand);
  }

  void decide_newest() {
    Node& node = *demands_[queue_[0]].node;
    group_.clear();
    while (!queue_.empty() && demands_[queue_[0]].node == &node) {
      std::pop_heap(queue_.begin(), queue_.end(), by_age());
      group_.push_back(queue_.back());
      queue_.pop_back();
    }
    find_sites();
    const bool needed_later = node.is_held() || node.use_count() > uses_in_loop();
    const bool fits = can_inline(node) && should_inline(node, needed_later) && find_inputs(node);
    const bool awaits_source = fits && is_gather(node) && node.input(0).node->is_pending();
    if (fits && !awaits_source) return inline_node(node, needed_later);
    fusion_.prerequisites.push_back(awaits_source ? node.input(0).node.get() : &node);
    for (const int index : group_) fusion_.blocked |= demands_[index].outputs;
  }

  int site_of(const Demand& demand) {
    int site = 0;
    while (site < sites_.size() && placement_of(sites_[site]) != demand.placement) ++site;
    return site;
  }

  void find_sites() {
    sites_.clear();
    for (const int index : group_) {
      const Demand& demand = demands_[index];
      const int site = site_of(demand);
      if (site == sites_.size()) sites_.push_back({index, 0, false});
      sites_[site].outputs |= demand.outputs;
      sites_[site].every_index |= demand.every_index;
    }
  }

  int uses_in_loop() const {
    SmallVector<const Use*, 8> uses;
    for (const int index : group_) {
      const Use* use = demands_[index].use;
      if (use != nullptr && !uses.contains(use)) uses.push_back(use);
    }
    return uses.size();
  }

  bool is_output(const Node& node) const {
    return std::ranges::any_of(outputs_, [&](const Output& output) {
      return output.node == &node && output.completes_node();
    });
  }

  bool can_inline(const Node& node) {
    const auto reads_elements = [&](int index) {
      const Demand& demand = demands_[index];
      const auto is_whole = [&](int64_t bytes) {
        return (bytes & (itemsize(node.dtype()) - 1)) == 0;
      };
      return demand.dtype == node.dtype() && is_whole(demand.placement.offset) &&
             std::ranges::all_of(demand.placement.strides, is_whole);
    };
    const bool fuses =
        node.op().family != Family::opaque || (is_gather(node) && !runs_against_grain(node));
    return fuses && node.device() == outputs_[0].node->device() &&
           sites_.size() <= max_instances_per_node && std::ranges::all_of(group_, reads_elements);
  }

  bool should_inline(const Node& node, bool needed_later) {
    if (costs_nothing(node)) return true;
    int64_t work = 0;
    bool covered = false;
    for (const Site& site : sites_) {
      if (!avoids_repeating(site)) return false;
      if (node.op().family == Family::reduction && !runs_over(node, site)) return false;
      work += domain().reach(placement_of(site));
      covered = covered || (needed_later && domain().covers(placement_of(site), node));
    }
    // Overlapping views, as in a stencil, compute some elements more than once.
    const int64_t size = node.layout().size();
    const double repeats = static_cast<double>(work - size) / static_cast<double>(size);
    const bool is_cheap =
        node.op().family != Family::reduction && repeats * node.notes.cost <= round_trip_cost;
    if (repeats > 0 && !is_cheap) return false;

    // The loop can store what it covers. What it sees only in part, it would leave to be redone.
    if (!needed_later || covered || is_output(node)) return true;
    const bool mostly_done = size <= small_size || node.notes.recomputed + work >= size / 2;
    return !mostly_done || !is_worth_storing(node, node.notes.cost, false);
  }

  /// Positions and constants are no more work to inline than to load.
  static bool costs_nothing(const Node& node) {
    if (node.op().family == Family::generator) return true;
    return &node.op() == &op<"astype">() && node.input(0).dtype == node.dtype() &&
           !node.input(0).node->is_pending() && distinct_size(node.input(0).layout) == 1;
  }

  /// A broadcast would compute each element many times, unless it runs along rows that the loop
  /// keeps whole: then the element is computed once, and used for all of its row.
  bool avoids_repeating(const Site& site) {
    AxisMask repeated = placement_of(site).fixed_axes();
    if (!site.every_index) repeated &= ~domain().reduced;
    return repeated == 0 || (repeated == domain().row_axis() && domain().keep_whole_rows());
  }

  /// Whether the loop folds the axes of a reduction at `site`.
  bool runs_over(const Node& reduction, const Site& site) {
    const Domain own = Domain::of(reduction);
    const AxisMask axes = placement_of(site).fixed_axes();
    if (axes == 0) {
      if (!fusion_.wider_domain && domain().reduced == 0 && !domain().whole_rows &&
          std::ssize(fusion_.instances) <= max_steps_after_reduction &&
          domain().covers(placement_of(site), reduction)) {
        fusion_.wider_domain = own;
      }
      return false;
    }
    // Taking a reduction's axes in another order than its data's would miss the cache throughout.
    if (domain().whole_rows && axes == domain().row_axis()) return own.reduced == own.row_axis();
    return axes == domain().reduced && own.reduced == axes && own.order == domain().order;
  }

  bool find_inputs(const Node& node) {
    input_placements_.clear();
    for (const Site& site : sites_) {
      for (const Use* input : node.inputs()) {
        const bool is_picked_from = is_gather(node) && input == &node.input(0);
        std::optional<Placement> found =
            is_picked_from ? domain().through(node, unmoved_source(node), placement_of(site))
                           : domain().through(node, input->layout, placement_of(site));
        if (!found) return false;
        input_placements_.push_back(std::move(*found));
      }
    }
    return true;
  }

  void inline_node(const Node& node, bool needed_later) {
    const int first = static_cast<int>(fusion_.instances.size());
    for (const Site& site : sites_) {
      fusion_.instances[add_instance(demands_[site.demand])].needed_later = needed_later;
    }
    for (const int index : group_) supply(demands_[index], first + site_of(demands_[index]));

    auto placement = input_placements_.begin();
    for (int i = 0; i < sites_.size(); ++i) {
      const bool every_index = sites_[i].every_index || node.op().family == Family::reduction;
      for (int slot = 0; slot < node.op().arity; ++slot) {
        const Use& input = node.input(slot);
        demand({input.node.get(), input.dtype, std::move(*placement++), &input, first + i, slot,
                sites_[i].outputs, every_index});
      }
    }
  }

  std::span<const Output> outputs_;
  Fusion fusion_;
  std::vector<Demand> demands_;
  SmallVector<int, 32> queue_;  // A heap of undecided demands, the newest node's on top.

  // Of the node being decided.
  SmallVector<int, 8> group_;
  SmallVector<Site, 8> sites_;
  std::vector<Placement> input_placements_;
};

}  // namespace

Fusion fuse(const Domain& domain, std::span<const Output> outputs) {
  return Fuser(domain, outputs).run();
}

}  // namespace plait::plan

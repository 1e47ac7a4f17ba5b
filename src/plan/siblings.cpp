#include "plan/siblings.h"

#include <algorithm>

#include "plan/costs.h"

namespace plait::plan {
namespace {

/// How many nodes to look at, so that planning stays quick next to a large graph.
constexpr int search_budget = 256;

bool is_speculation_safe(const Node& node) {
  return node.is_held() && node.use_count() == 0 && !is_expansion(node);
}

/// Whether a reduction can be computed early without computing anything that has another use.
bool stands_alone(Node& reduction) {
  return Visit().walk_inputs(reduction, [&](const Node& node) {
    const bool is_private = &node == &reduction || (!node.is_held() && node.use_count() == 1);
    return is_private ? Next::enter : Next::stop;
  });
}

}  // namespace

NodeList find_siblings(const Fusion& fusion, std::span<Node* const> wanted) {
  const Domain& domain = fusion.domain;
  const Device* const device = fusion.instances[fusion.outputs[0]].node->device();
  const Visit seen;
  for (const Instance& instance : fusion.instances) seen.insert(*instance.node);

  const auto is_wanted = [&](const Node& node) {
    return std::ranges::find(wanted, &node) != wanted.end();
  };
  NodeList siblings;
  int budget = search_budget;
  const auto search_above = [&](const Node& shared) {
    const bool shares_temporary = shared.is_pending() && !shared.is_held();
    const auto consider = [&](Node& node) {
      if (--budget < 0 || siblings.size() + 1 == max_outputs) return Next::stop;
      if (node.op().family == Family::opaque || node.device() != device) return Next::skip;
      if (node.op().family == Family::reduction) {
        if (Domain::of(node).shape != domain.shape) return Next::skip;
        siblings.push_back(&node);
      } else if (is_wanted(node) || (shares_temporary && is_speculation_safe(node))) {
        siblings.push_back(&node);
      }
      return Next::enter;
    };
    for (const Use* use = shared.first_use(); use != nullptr && budget > 0; use = use->next()) {
      if (!seen.walk_readers(*use->user(), consider)) budget = 0;
    }
  };

  // Shared work comes first, since what is found above it counts for more.
  for (const Instance& instance : fusion.instances) {
    if (instance.needed_later) search_above(*instance.node);
  }
  const int sharing_work = siblings.size();
  for (const Instance& instance : fusion.instances) {
    if (!instance.node->is_pending() && domain.reach(instance.placement) > small_size) {
      search_above(*instance.node);
    }
  }
  for (int i = siblings.size() - 1; i >= sharing_work; --i) {
    if (!is_wanted(*siblings[i]) && !stands_alone(*siblings[i])) siblings.erase(i);
  }
  return siblings;
}

}  // namespace plait::plan

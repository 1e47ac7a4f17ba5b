#include "array/evaluation/schedule.h"

#include <vector>

#include "base/host.h"

namespace plait {
namespace {

struct Goal {
  Ref<Node> node;
  bool blocked = false;  ///< It waits for the goals above it, so it can't share their loops.
};

/// Those next in line, which are the likeliest to share a loop with the top one.
NodeList unblocked_goals(const std::vector<Goal>& goals) {
  constexpr int most = 64;
  NodeList nodes;
  for (auto goal = goals.rbegin(); goal != goals.rend() && nodes.size() < most; ++goal) {
    if (!goal->blocked) nodes.push_back(goal->node.get());
  }
  return nodes;
}

/// Computes the node, or else returns what must be computed first.
NodeList attempt(Node& node, const std::vector<Goal>& goals, Runner& runner) {
  if (node.op().family == Family::opaque) {
    NodeList pending;
    for (const Use* input : node.inputs()) {
      if (input->node->is_pending()) pending.push_back(input->node.get());
    }
    if (pending.empty()) runner.run_opaque(node);
    return pending;
  }
  const NodeList wanted = unblocked_goals(goals);
  plan::Plan plan = plan::plan_node(node, {wanted, !Claim::any()});
  if (plan.prerequisites.empty()) runner.run_loop(plan);
  return plan.prerequisites;
}

}  // namespace

void schedule(std::span<const Ref<Node>> roots, Runner& runner) {
  std::vector<Goal> goals;
  goals.reserve(roots.size() + 8);
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) goals.push_back({*root});
  while (!goals.empty()) {
    Node& node = *goals.back().node;
    wait_until([&] { return !Claim::blocks(node); });
    if (!node.is_pending()) {
      goals.pop_back();
      continue;
    }
    goals.back().blocked = true;
    const NodeList first = attempt(node, goals, runner);
    // The newest goes on top: its loop may compute the older ones on the way.
    for (int i = first.size() - 1; i >= 0; --i) goals.push_back({Ref(first[i])});
  }
}

Claim::Claim(std::span<Node* const> nodes) : nodes_(nodes) {
  for (Node* node : nodes_) node->notes.claimed = true;
  count_ += nodes_.size();
}

Claim::~Claim() {
  for (Node* node : nodes_) node->notes.claimed = false;
  count_ -= nodes_.size();
}

bool Claim::blocks(Node& node) {
  return any() && node.is_pending() && !Visit().walk_inputs(node, [](const Node& needed) {
    return needed.notes.claimed ? Next::stop : Next::enter;
  });
}

}  // namespace plait

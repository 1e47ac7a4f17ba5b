#include "plan/plan.h"

#include "plan/fusion.h"
#include "plan/lowering.h"
#include "plan/siblings.h"

namespace plait::plan {
namespace {

using Outputs = SmallVector<Output, 4>;

/// Fuses one output, over the domain of a reduction that feeds it if that leaves less to store.
Fusion fuse_alone(const Domain& domain, const Output& output) {
  Fusion fusion = fuse(domain, {&output, 1});
  if (!fusion.wider_domain || !fusion.wider_domain->place(*output.view)) return fusion;
  return fuse(*fusion.wider_domain, {&output, 1});
}

/// Whether a sibling fits the domain. The first reduction to join a loop sets its reduced axes.
bool join(Domain& domain, const Node& sibling) {
  if (sibling.op().family != Family::reduction) return domain.place(sibling.layout()).has_value();
  const Domain own = Domain::of(sibling);
  if (own.order != domain.order) return false;
  if (domain.reduced == 0) domain.reduced = own.reduced;
  return domain.reduced == own.reduced;
}

/// Adds as many siblings to the outputs as need no other loop to run first.
void add_siblings(Fusion& fusion, Outputs& outputs, NodeList siblings) {
  while (!siblings.empty()) {
    Domain domain = fusion.domain;
    Outputs together{outputs[0]};
    for (Node* sibling : siblings) {
      if (join(domain, *sibling)) together.push_back(Output::of(*sibling));
    }
    if (together.size() == 1) return;

    Fusion attempt = fuse(domain, together);
    if (attempt.prerequisites.empty()) {
      fusion = std::move(attempt);
      outputs = together;
      return;
    }
    if (attempt.blocked == 1) return;
    siblings.clear();
    for (int i = 1; i < together.size(); ++i) {
      if ((attempt.blocked >> i & 1) == 0) siblings.push_back(together[i].node);
    }
  }
}

Plan plan_output(const Domain& domain, const Output& output, Company company) {
  Fusion fusion = fuse_alone(domain, output);
  if (!fusion.prerequisites.empty()) {
    Plan blocked;
    blocked.prerequisites = fusion.prerequisites;
    return blocked;
  }
  Outputs outputs{output};
  if (company.allowed) add_siblings(fusion, outputs, find_siblings(fusion, company.wanted));
  return lower(fusion, outputs);
}

}  // namespace

Plan plan_node(Node& node, Company company) {
  return plan_output(Domain::of(node), Output::of(node), company);
}

Plan plan_write(const Value& source, const Layout& destination, Company company) {
  const Output output{source.node.get(), &source.layout, source.dtype, &destination};
  return plan_output(Domain::over(destination), output, company);
}

}  // namespace plait::plan

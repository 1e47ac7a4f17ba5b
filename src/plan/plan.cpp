#include "plan/plan.h"

#include "plan/fusion.h"
#include "plan/lowering.h"
#include "plan/siblings.h"

namespace plait::plan {
namespace {

using Outputs = SmallVector<Output, 4>;

/// Fuses one output, over the domain of a reduction that feeds it if that leaves less to store.
Fusion fuse_alone(const Domain& domain, Output& output) {
  Fusion fusion = fuse(domain, {&output, 1});
  const std::optional<Domain>& wider = fusion.wider_domain;
  if (!wider || !wider->place(*output.view, wider->reduced)) return fusion;
  output.fixed = wider->reduced;
  return fuse(*wider, {&output, 1});
}

/// A sibling as an output, if it fits the domain. A reduction adds its axes to the domain's.
std::optional<Output> join(Domain& domain, Node& sibling) {
  if (sibling.op().family == Family::reduction) {
    const Domain own = Domain::of(sibling);
    if (own.order != domain.order || !domain.add_reduction(own.reduced)) return std::nullopt;
    return Output::of(sibling, own.reduced);
  }
  for (const AxisMask fixed :
       {AxisMask{0}, domain.reduced, domain.whole_rows ? domain.row_axis() : 0}) {
    if (domain.place(sibling.layout(), fixed)) return Output::of(sibling, fixed);
  }
  return std::nullopt;
}

/// Adds as many siblings to the outputs as need no other loop to run first.
void add_siblings(Fusion& fusion, Outputs& outputs, NodeList siblings) {
  while (!siblings.empty()) {
    Domain domain = fusion.domain;
    Outputs together{outputs[0]};
    for (Node* sibling : siblings) {
      if (const std::optional<Output> output = join(domain, *sibling)) together.push_back(*output);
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

Plan plan_output(const Domain& domain, Output output, Company company) {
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
  const Domain domain = Domain::of(node);
  return plan_output(domain, Output::of(node, domain.reduced), company);
}

Plan plan_write(const Value& source, const Layout& destination, Company company) {
  const Output output{source.node.get(), &source.layout, source.dtype, &destination};
  return plan_output(Domain::over(destination), output, company);
}

}  // namespace plait::plan

/// Decides what one loop computes.
///
/// Starting from the loop's outputs, it meets each pending node after all that read it, and so
/// knows every placement at which the node is wanted. The node is then either *inlined*, once for
/// each of them, or made a *prerequisite*: something that another loop must store first.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/traversal.h"
#include "plan/domain.h"

namespace plait::plan {

/// A value that the loop must write to `destination`, which has the same shape.
struct Output {
  Node* node;
  const Layout* view;
  DType dtype;
  const Layout* destination;
  AxisMask fixed = 0;  ///< The domain's axes that it lacks.

  /// All of a pending node, to be stored as it is laid out.
  static Output of(Node& node, AxisMask fixed) {
    return {&node, &node.layout(), node.dtype(), &node.layout(), fixed};
  }

  bool completes_node() const { return destination == &node->layout(); }
};

/// A set of outputs, by their places in the list.
using OutputMask = uint32_t;
inline constexpr int max_outputs = 32;

/// A node at one placement: loaded if the node is computed, and otherwise inlined.
struct Instance {
  Node* node;
  DType dtype;
  Placement placement;
  StepInputs inputs = {};
  bool needed_later = false;  ///< The node is held, or read by something outside the loop.
};

inline bool is_gather(const Node& node) { return &node.op() == &op<"gather">(); }

/// The axis along which a gather picks.
inline int picked_axis(const Node& gather) { return std::countr_zero(gather.axes()); }

struct Fusion {
  Domain domain;
  std::vector<Instance> instances;  ///< An inlined one comes before the inlined ones that it reads.
  SmallVector<int, 4> outputs;      ///< The instance for each.

  NodeList prerequisites;  ///< Newest first. If there are any, the loop can't run yet.
  OutputMask blocked = 0;  ///< The outputs that need them.

  /// The domain of a reduction that feeds the outputs one to one. If the loop ran over that, it
  /// could compute the reduction too.
  std::optional<Domain> wider_domain;
};

/// Each output's shape must fit the domain.
Fusion fuse(const Domain& domain, std::span<const Output> outputs);

}  // namespace plait::plan

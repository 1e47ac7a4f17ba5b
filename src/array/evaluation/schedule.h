/// The order in which pending nodes are computed: the one driver behind `evaluate` and `explain`.
#pragma once

#include <span>

#include "graph/node.h"
#include "plan/plan.h"

namespace plait {

/// Carries out what `schedule` decides. Each function completes the nodes that it is given.
class Runner {
 public:
  virtual void run_loop(plan::Plan& plan) = 0;

  /// The node's inputs are computed.
  virtual void run_opaque(Node& node) = 0;

 protected:
  Runner() = default;
  ~Runner() = default;
};

/// Has `runner` compute `roots`, and first whatever they need stored.
void schedule(std::span<const Ref<Node>> roots, Runner& runner);

/// Marks pending nodes whose inputs a running loop is overwriting, for as long as it lives. No
/// other thread may plan with them until then.
class Claim {
 public:
  explicit Claim(std::span<Node* const> nodes);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// Whether `node` or anything that it needs is claimed.
  static bool blocks(Node& node);

  /// Siblings might be claimed, so a loop is planned with company only when nothing is.
  static bool any() { return count_ > 0; }

 private:
  static inline int count_ = 0;
  NodeList nodes_;
};

}  // namespace plait

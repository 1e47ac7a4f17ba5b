/// Calls one node on stand-ins for its inputs, where too little is known to call it just once.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "array/tracing/dry_run.h"
#include "symbol/node.h"

namespace plait::sym {

/// Has the node's layer, if it is one, complete the shapes of its inputs.
void deduce_shapes(const Node& node, std::span<std::optional<Dims>> shapes);

/// `size` in place of each `any_size`.
Dims with_free_sizes(Dims shape, int64_t size);

class Trial {
 public:
  using Values = std::vector<ffi::Any>;

  /// `doubtful` has the positions of the inputs whose dtypes are only guesses.
  Trial(const DryRun& dry_run, const Node& node, Values inputs, std::vector<int> doubtful)
      : dry_run_(dry_run),
        node_(node),
        inputs_(std::move(inputs)),
        doubtful_(std::move(doubtful)) {}

  /// If the node refuses its inputs, the doubtful ones are tried as indices. Raises the first
  /// error.
  Values run();

  /// Outputs of the right dtypes, from inputs of any shapes that the node accepts. If it accepts
  /// none of those tried, it is particular about shapes as `reshape` is, and like that is taken to
  /// keep the dtype.
  Values run_with_any_shapes();

  /// As the last call that succeeded had them.
  const Values& inputs() const { return inputs_; }

 private:
  void make_up_shapes(int ndim, int64_t size);

  const DryRun& dry_run_;
  const Node& node_;
  Values inputs_;
  std::vector<int> doubtful_;
};

}  // namespace plait::sym

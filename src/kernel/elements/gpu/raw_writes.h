/// Finds how a snippet's elements can write raw outputs all at once, and still leave what they
/// would in order. This reads the text, and takes whatever it doesn't recognise to need the order.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/elements/snippet.h"

namespace plait::kernel {

/// An output is safe if it is used only as `y[i]`, or only in statements that add to it, which
/// become calls of `plait_add`, or only in statements that store to it.
struct ParallelWrites {
  std::string statements;
  std::vector<DType> added = {};  ///< The types that `plait_add` is called with.

  /// Each store to one of these asks `plait_wins` about its place in `plait_owners_name`.
  std::vector<std::string_view> contested = {};
};

/// Nothing if the elements must run in order.
std::optional<ParallelWrites> find_parallel_writes(const Snippet& snippet, const Scope& scope);

}  // namespace plait::kernel

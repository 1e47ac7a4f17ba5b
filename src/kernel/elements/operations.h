/// Compiles snippets into operations. The same source gives the same operation, which is never
/// freed.
#pragma once

#include <string_view>

#include "kernel/elements/snippet.h"

namespace plait::kernel {

/// Its inputs are the scope's variables that have values, in order.
const Op& operation_from(const Snippet& snippet, const Scope& scope, std::string_view result);

/// The same for a scope with raw variables, as a `RawLoop`.
const Op& raw_loop_from(const Snippet& snippet, const Scope& scope, std::string_view result);

/// Both snippets are expressions, and the scope has the two operands of `combine` and its result.
const Op& reduction_from(const Snippet& combine, const Snippet& identity, const Scope& scope);

}  // namespace plait::kernel

/// Orders and merges a loop's axes. Back ends work on tiles of the last two, so those should be
/// long, and close together in memory.
#pragma once

#include "plan/domain.h"
#include "plan/loop.h"

namespace plait::plan {

/// Gives a loop its shape. Its accesses come with a stride for each axis of `domain`.
void arrange_axes(Loop& loop, const Domain& domain);

/// Whether walking along `axis` takes `access` to a new cache line at each step, when walking along
/// `other` does not: the mark of a transposed operand.
bool crosses_lines(const Access& access, int axis, int other);

}  // namespace plait::plan

/// Runs the operations that don't fuse, from memory to memory.
#pragma once

#include <cstddef>
#include <span>

#include "base/dtype.h"
#include "base/layout.h"
#include "ops/op.h"

namespace plait::cpu {

/// Elements that lie at `base` as `layout` says, with any strides.
struct Elements {
  std::byte* base;
  const Layout& layout;
  DType dtype;
};

/// Every opaque operation takes any number of leading batch axes, on all its operands alike.
///
/// `result` is packed. It overlaps no input, except that for an operation that
/// `updates_first_input` it may be the very same elements as that input, with any strides. This
/// touches nothing that the engine lock guards, and calls `poll_interrupt` as it goes if it is
/// long.
void run_opaque(const Op& op, AxisMask axes, Elements result, std::span<const Elements> inputs);

/// Roughly what one thread would take, in microseconds. No element is read.
double estimate_microseconds(const Op& op, Elements result, std::span<const Elements> inputs);

}  // namespace plait::cpu

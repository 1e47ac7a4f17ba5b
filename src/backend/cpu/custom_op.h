/// An element-wise operation or a reduction that was compiled from a user's source. It has no place
/// in the operation table, and brings its own kernels, but fuses as any other of its family does.
#pragma once

#include <string>

#include "backend/cpu/kernels.h"

namespace plait::cpu {

/// Graphs refer to one by address, so it lasts as long as the process.
struct CustomOp : Op {
  static const CustomOp* of(const Op& op) {
    const bool is_custom = op.family != Family::opaque && op.index == unlisted;
    return is_custom ? static_cast<const CustomOp*>(&op) : nullptr;
  }

  /// Of an element-wise operation. Each input has the type that it was compiled for.
  Kernel kernel = nullptr;

  /// With these, a compiled loop can do without `kernel`: after the C++ of `context` and then of
  /// `definition`, `function` gives one element. It is empty if the operation needs more than that.
  std::string function = {};
  std::string context = {};
  std::string definition = {};

  // Of a reduction.
  Reducer reducer = {};
  const Op* combine = nullptr;
};

}  // namespace plait::cpu

/// A user's operation as the CPU runs it, with kernels of its own.
#pragma once

#include <string>

#include "backend/cpu/kernels.h"
#include "backend/users_op.h"

namespace plait::cpu {

struct CustomOp : UsersOp {
  static const CustomOp* of(const Op& op) { return static_cast<const CustomOp*>(UsersOp::of(op)); }

  /// Of an element-wise operation. Each input has the type that it was compiled for.
  Kernel kernel = nullptr;

  /// With these, a compiled loop can do without `kernel`: after the C++ of `context` and then of
  /// `definition`, `function` gives one element. It is empty if the operation needs more than that.
  std::string function = {};
  std::string context = {};
  std::string definition = {};

  Reducer reducer = {};  ///< Of a reduction.
};

}  // namespace plait::cpu

/// An element-wise operation or a reduction that was compiled from a user's source. It has no place
/// in the operation table, and brings its own code, but fuses as any other of its family does.
#pragma once

#include "ops/op.h"

namespace plait {

/// Each is for one device. Graphs refer to it by address, so it lasts as long as the process.
struct UsersOp : Op {
  static const UsersOp* of(const Op& op) {
    const bool is_users = op.family != Family::opaque && op.index == unlisted;
    return is_users ? static_cast<const UsersOp*>(&op) : nullptr;
  }

  /// Of a reduction: the element-wise operation that joins two values.
  const Op* combine = nullptr;
};

}  // namespace plait

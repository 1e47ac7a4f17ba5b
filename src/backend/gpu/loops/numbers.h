/// What a kernel is told at each launch: sizes, strides, offsets and constants, as 64-bit fields of
/// one structure; and the grid that covers the loop.
#pragma once

#include <cstdint>
#include <string>

#include "backend/gpu/gpu.h"
#include "backend/gpu/loops/variant.h"

namespace plait::gpu {

struct Number {
  int64_t value;
  const char* name;
  int first = -1;  ///< A step or an axis, where there is a number for each.
  int second = -1;

  /// As "kept", "extent_1" or "stride_4_0".
  std::string field() const;
};

using Numbers = SmallVector<Number, 64>;

/// Which fields there are depends on the variant alone.
Numbers list_numbers(const Job& job, const Schedule& schedule, const Variant& variant);

Grid grid_for(const Schedule& schedule, const Variant& variant);

}  // namespace plait::gpu

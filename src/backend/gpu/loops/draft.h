/// A kernel as it is being written, with the statements that several of its parts need.
///
/// In its text, `i2` is the coordinate along axis 2, `v5` the value of step 5, `a5` that step's
/// accumulators, and `b1` buffer 1. `NARROW(field)` is one of the `Numbers` as an `Index`, and
/// `WIDE(field)` is all its 64 bits.
#pragma once

#include <string>

#include "backend/gpu/dialect.h"
#include "backend/gpu/loops/functions.h"
#include "backend/gpu/loops/variant.h"

namespace plait::gpu {

struct Draft {
  const Variant& variant;
  const Traits& traits;
  ElementSource elements{traits.dialect};
  Source source = {};

  /// Declares the coordinates along `axes` that the flat `index` stands for.
  void write_coordinates(AxisMask axes, const std::string& index);

  Accumulator accumulator(int step);

  /// How many accumulators a thread has for a reduction.
  int accumulator_count(int step) const;

  void declare_accumulators(int step);

  /// Merges the first `count` accumulators among the lanes, if there are several.
  void join_lanes(int step, int count);
};

}  // namespace plait::gpu

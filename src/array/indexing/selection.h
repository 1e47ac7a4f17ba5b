/// Reads and writes by position along one axis: the primitives behind integer-array indexing.
///
/// `positions` is int64 and in range. It has as many axes as `array`, and the same extents along
/// all but `axis`; strides of zero make that cheap.
#pragma once

#include <span>

#include "array/array.h"
#include "ops/op.h"

namespace plait {

/// `result[..., k, ...] = array[..., positions[..., k, ...], ...]`
Array gather(const Array& array, const Array& positions, int axis);

/// A copy of `array` with `values`, which have its type and the shape of `positions`, put where
/// `gather` would find them. Of several for one place, the last along `axis` stays.
Array scatter(const Array& array, const Array& positions, const Array& values, int axis);

/// As `scatter`, but every value is added to what is there.
Array scatter_add(const Array& array, const Array& positions, const Array& values, int axis);

/// As `scatter`, by any operation that takes the same operands.
Array scatter_by(const Op& operation, const Array& array, const Array& positions,
                 const Array& values, int axis);

/// Computes `target` and `inputs`, and deals with whatever else needs the target's elements. They
/// may be written in place until the engine lock is next released, or a `WriteInFlight` ends.
void prepare_to_write(const Array& target, std::span<const Array> inputs);

/// Applies such an operation to the target's own elements, now, at a cost that does not
/// grow with the target. No operand may be traced, and the others must not overlap the target.
void scatter_in_place(const Op& operation, const Array& target, const Array& positions,
                      const Array& values, int axis);

struct Bounds {
  int64_t least, greatest;
};

/// Of an int64 array that is neither empty nor traced.
Bounds bounds_of(const Array& integers);

/// Positions from integer `indices`, of which negative ones count from `extent`. Raises IndexError,
/// naming `axis`, if one is out of range: at once, and again whenever a transform replays the call.
Array check_positions(const Array& indices, int64_t extent, int axis);

}  // namespace plait

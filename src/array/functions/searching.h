/// Where values belong in a sorted array.
#pragma once

#include "array/array.h"
#include "backend/cpu/searching.h"

namespace plait {

using cpu::Side;

/// For each value, the place in the 1-d `table` at which inserting it would keep the order. If the
/// table is not sorted, `sorter` lists the positions that sort it. A 0-d result is a scalar.
Array searchsorted(const Array& table, const Array& values, Side side = Side::left,
                   const Array* sorter = nullptr);

/// Looks up each line of `values`, along the last axis, in its own line of `tables`. They have one
/// type, and the same extents along the other axes.
Array search_lines(const Array& tables, const Array& values, Side side);

}  // namespace plait

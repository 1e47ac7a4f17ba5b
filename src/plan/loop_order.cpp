#include "plan/loop_order.h"

#include <algorithm>
#include <cstdlib>

#include "base/padding.h"

namespace plait::plan {
namespace {

/// A tile with fewer elements spends more on starting each step than on running it.
constexpr int64_t smallest_useful_tile = 128;

/// An axis of the loop: one or more of the domain's, of which `innermost` gives the strides.
struct Axis {
  int64_t extent;
  int innermost;  ///< -1 for padding.
  bool reduced;
};

using Axes = SmallVector<Axis, 6>;

Axes merged_axes(const Loop& loop, const Domain& domain) {
  Axes axes;
  for (const int64_t index : domain.order) {
    Axis axis{domain.shape[index], static_cast<int>(index), has_axis(domain.reduced, index)};
    const bool is_whole_row = domain.whole_rows && index == domain.order.back();
    const auto continues = [&](const Access& access) {
      return access.strides[axes.back().innermost] == access.strides[index] * axis.extent;
    };
    if (!axes.empty() && axes.back().reduced == axis.reduced && !is_whole_row &&
        std::ranges::all_of(loop.accesses, continues)) {
      axis.extent *= axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  return axes;
}

/// Which of three or more axes should be the second to last.
int choose_rows(const Loop& loop, const Axes& axes) {
  const int columns = axes.size() - 1;
  int rows = columns - 1;
  const bool reduces = std::ranges::any_of(axes, &Axis::reduced);
  if (reduces && !axes[columns].reduced) {
    while (!axes[rows].reduced) --rows;
    return rows;
  }
  // A reduction's tree follows its tiles, so those depend on its shape alone.
  for (int axis = rows; axis >= 0 && !reduces && !loop.whole_rows; --axis) {
    const auto is_transposed = [&](const Access& access) {
      return crosses_lines(access, axes[columns].innermost, axes[axis].innermost);
    };
    if (std::ranges::any_of(loop.accesses, is_transposed)) return axis;
  }
  for (int axis = rows - 1; axis >= 0; --axis) {
    if (axes[rows].extent * axes[columns].extent >= smallest_useful_tile) break;
    if (axes[axis].extent > axes[rows].extent) rows = axis;
  }
  return rows;
}

}  // namespace

bool crosses_lines(const Access& access, int axis, int other) {
  const int64_t other_stride = std::abs(access.strides[other]);
  return access.buffer != Access::no_buffer && std::abs(access.strides[axis]) >= cache_line &&
         other_stride != 0 && other_stride < cache_line;
}

void arrange_axes(Loop& loop, const Domain& domain) {
  loop.whole_rows = domain.whole_rows;
  Axes axes = merged_axes(loop, domain);
  if (axes.size() > 2) {
    Axis* const rows = axes.begin() + choose_rows(loop, axes);
    std::rotate(rows, rows + 1, axes.end() - 1);
  }
  while (axes.size() < 2) axes.insert(0, {1, -1, false});

  for (const Axis& axis : axes) {
    if (axis.reduced) loop.reduced |= axis_bit(loop.shape.size());
    loop.shape.push_back(axis.extent);
  }
  for (Access& access : loop.accesses) {
    Dims strides;
    for (const Axis& axis : axes) {
      strides.push_back(axis.innermost < 0 ? 0 : access.strides[axis.innermost]);
    }
    access.strides = strides;
  }
}

}  // namespace plait::plan

#include "plan/domain.h"

#include <algorithm>

namespace plait::plan {
namespace {

/// The axes among `axes` that are longer than 1.
Layout select_axes(const Layout& layout, AxisMask axes) {
  Layout selected{{}, {}, layout.offset};
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (has_axis(axes, axis) && layout.shape[axis] != 1) {
      selected.add_axis(layout.shape[axis], layout.strides[axis]);
    }
  }
  return selected;
}

Layout squeezed(const Layout& layout) { return select_axes(layout, ~AxisMask{0}); }

/// Gives the domain's `axes` the strides of `layout`, if their extents are its shape.
bool spread(const Layout& layout, const Dims& shape, AxisMask axes, Dims& strides) {
  int next = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis)) continue;
    if (next == layout.ndim() || layout.shape[next] != shape[axis]) return false;
    strides[axis] = layout.strides[next++];
  }
  return next == layout.ndim();
}

/// An axis of a packed node, with the steps that it makes in the node and in one of its inputs.
struct NodeAxis {
  int64_t extent;
  int64_t stride;
  int64_t input_stride;
};

/// The node's axes, joined wherever the input's join too. Only where they don't must a view's steps
/// keep to one axis.
SmallVector<NodeAxis, 6> joined_axes(const Layout& node, const Layout& input) {
  SmallVector<NodeAxis, 6> axes;
  for (const int64_t axis : stride_order(node)) {
    NodeAxis next{node.shape[axis], node.strides[axis], input.strides[axis]};
    if (next.extent == 1) continue;
    if (!axes.empty() && axes.back().input_stride == next.input_stride * next.extent) {
      next.extent *= axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(next);
  }
  return axes;
}

}  // namespace

Domain Domain::over(const Layout& layout) {
  const Layout long_axes = squeezed(layout);
  const Layout* const operand = &long_axes;
  return {long_axes.shape, agreed_order({&operand, 1})};
}

Domain Domain::of(const Node& node) {
  if (node.op().family != Family::reduction) return over(node.layout());
  const Layout& input = node.input(0).layout;
  Domain domain = over(input);
  for (int axis = 0, kept = 0; axis < input.ndim(); ++axis) {
    if (input.shape[axis] == 1) continue;
    if (has_axis(node.axes(), axis)) domain.reduced |= axis_bit(kept);
    ++kept;
  }
  return domain;
}

std::optional<Placement> Domain::place(const Layout& layout, AxisMask fixed) const {
  Placement placement{Dims(shape.size()), layout.offset};
  if (!spread(squeezed(layout), shape, ~fixed, placement.strides)) return std::nullopt;
  return placement;
}

int64_t Domain::reach(const Placement& placement) const {
  return element_count(shape, ~placement.fixed_axes());
}

bool Domain::covers(const Placement& placement, const Node& node) const {
  if (placement.offset != 0 || reach(placement) != node.layout().size()) return false;
  return is_packed(select_axes({shape, placement.strides}, ~placement.fixed_axes()),
                   itemsize(node.dtype()));
}

bool Domain::keep_whole_rows() {
  const bool folds_more_than_rows = (reduced & row_axis()) != 0 && reduced != row_axis();
  if (folds_more_than_rows || shape[order.back()] > max_whole_row) return false;
  reduced &= ~row_axis();
  return whole_rows = true;
}

bool Domain::add_reduction(AxisMask axes) {
  if (folds(axes)) return true;
  if (reduced == 0 && !whole_rows) return (reduced = axes) != 0;
  if (axes == row_axis()) return keep_whole_rows();
  const bool is_free = (reduced & ~row_axis()) == 0 && (axes & row_axis()) == 0;
  return is_free && keep_whole_rows() && (reduced = axes) != 0;
}

std::optional<Placement> Domain::through(const Node& node, const Layout& input,
                                         const Placement& placement) const {
  Placement result{Dims(shape.size()), input.offset};
  for (const NodeAxis& along : joined_axes(node.layout(), input)) {
    if (along.input_stride == 0 && along.extent == node.layout().size()) break;
    // The index along this axis, guessed from one step along each of the loop's axes. The guess is
    // right everywhere if it never leaves the axis.
    const auto index_at = [&](int64_t offset) { return offset / along.stride % along.extent; };
    const int64_t first = index_at(placement.offset);
    int64_t lowest = first;
    int64_t highest = first;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (placement.strides[axis] == 0) continue;
      const int64_t step = index_at(placement.offset + placement.strides[axis]) - first;
      (step < 0 ? lowest : highest) += step * (shape[axis] - 1);
      result.strides[axis] += step * along.input_stride;
    }
    if (lowest < 0 || highest >= along.extent) return std::nullopt;
    result.offset += first * along.input_stride;
  }
  if (node.op().family == Family::reduction &&
      !spread(select_axes(input, node.axes()), shape, placement.fixed_axes(), result.strides)) {
    return std::nullopt;
  }
  return result;
}

}  // namespace plait::plan

/// The indices that a loop runs over, and how values are placed on them.
///
/// A view of a pending node is fused by pushing it through the node to the node's inputs, until it
/// reaches memory. `through` is that one step.
#pragma once

#include <optional>

#include "graph/node.h"
#include "plan/loop.h"

namespace plait::plan {

struct Domain {
  Dims shape;  ///< With no axis of length 1.
  Dims order;  ///< The axes from slowest to fastest, as the data lies.
  AxisMask reduced = 0;
  bool whole_rows = false;  ///< As in `Loop`.

  AxisMask row_axis() const { return axis_bit(order.back()); }

  /// The elements of `layout`.
  static Domain over(const Layout& layout);

  /// What a pending node's own loop runs over: for a reduction, that is its input.
  static Domain of(const Node& node);

  /// Lays a layout over the axes that aren't `fixed`, if its shape fits them.
  std::optional<Placement> place(const Layout& layout, AxisMask fixed) const;

  /// The number of different elements that a placement reaches.
  int64_t reach(const Placement& placement) const;

  /// Whether a placement reaches every element of a pending node, and only repeats itself by
  /// standing still.
  bool covers(const Placement& placement, const Node& node) const;

  /// Has the loop keep whole rows in cache, if it can.
  bool keep_whole_rows();

  /// Has the loop fold along `axes` as well as it does now, if it can.
  bool add_reduction(AxisMask axes);

  /// Whether a value that stands still along `axes` is computed only once, or stored only once.
  bool folds(AxisMask axes) const { return axes == reduced || (whole_rows && axes == row_axis()); }

  /// Where a pending node's input is read when the node is computed at `placement`. Nothing, if
  /// strides can't express it, as for a flattened view of a node that reads a transpose, or if the
  /// node is a reduction along other axes than those on which `placement` stands still.
  std::optional<Placement> through(const Node& node, const Layout& input,
                                   const Placement& placement) const;
};

}  // namespace plait::plan

#include "transform/cotangents.h"

#include <cstdlib>
#include <vector>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/views.h"
#include "transform/partials.h"

namespace plait {
namespace {

/// The shortest of `axis` and the axes with smaller steps that run past its first step.
int shortest_rival(const Layout& layout, int axis) {
  const int64_t step = std::abs(layout.strides[axis]);
  int shortest = axis;
  for (int other = 0; other < layout.ndim(); ++other) {
    const int64_t extent = layout.shape[other];
    const int64_t stride = std::abs(layout.strides[other]);
    const bool runs_past = stride <= step && extent * stride > step;
    if (runs_past && extent < layout.shape[shortest]) shortest = other;
  }
  return shortest;
}

/// A short axis among those along which a layout runs into itself, as sliding windows do; or -1.
int overlapping_axis(const Layout& layout, int64_t itemsize) {
  const Dims order = stride_order(layout);
  int64_t span = itemsize;
  for (int i = order.size() - 1; i >= 0; --i) {
    const auto axis = static_cast<int>(order[i]);
    const int64_t extent = layout.shape[axis];
    const int64_t stride = std::abs(layout.strides[axis]);
    if (extent == 1) continue;
    if (stride < span) return shortest_rival(layout, axis);
    span += (extent - 1) * stride;
  }
  return -1;
}

}  // namespace

void Cotangents::add(const Edge& edge, const Array& share) {
  if (edge.layout.size() == 0) return;
  const Layout distinct = without_repeats(edge.layout);
  AxisMask spread = 0;
  for (int axis = 0; axis < distinct.ndim(); ++axis) {
    if (distinct.shape[axis] != share.shape()[axis]) spread |= axis_bit(axis);
  }
  Array total = spread != 0 ? sum_along(share, spread) : share;
  if (total.dtype() != edge.dtype) total = astype(total, edge.dtype);
  total = to_device(total, edge.trace->device);

  std::vector<std::pair<Layout, Array>> pieces{{distinct, std::move(total)}};
  while (!pieces.empty()) {
    auto [layout, piece] = std::move(pieces.back());
    pieces.pop_back();
    const int axis = overlapping_axis(layout, itemsize(edge.dtype));
    if (axis < 0) {
      add_at(*edge.trace, std::move(layout), std::move(piece));
      continue;
    }
    for (int64_t i = 0, length = std::exchange(layout.shape[axis], 1); i < length; ++i) {
      pieces.emplace_back(layout, slice(piece, axis, i, i + 1));
      layout.offset += layout.strides[axis];
    }
  }
}

void Cotangents::add_at(const Trace& trace, Layout layout, Array share) {
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.strides[axis] >= 0) continue;
    layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
    layout.strides[axis] = -layout.strides[axis];
    share = flip(share, Dims{axis});
  }
  const DType dtype = share.dtype();
  auto image = images_.find(&trace);
  if (image == images_.end()) {
    if (layout.size() * itemsize(dtype) == trace.bytes) {
      images_.emplace(&trace, arrange(share, dtype, std::move(layout)));
      return;
    }
    const OnDevice there(trace.device);
    image = images_.emplace(&trace, zeros({trace.bytes / itemsize(dtype)}, dtype)).first;
  }
  const Array region = image->second.view(std::move(layout), dtype);
  apply<"add">({region, share}, {.out = &region});
}

void Cotangents::add_storage(const Trace& trace, const Array& image) {
  if (images_.try_emplace(&trace, image).second) return;
  const Layout flat = c_layout({trace.bytes / itemsize(image.dtype())}, itemsize(image.dtype()));
  add_at(trace, flat, image.view(flat));
}

std::optional<Array> Cotangents::take(const Trace& trace) {
  auto entry = images_.extract(&trace);
  if (entry.empty()) return std::nullopt;
  return entry.mapped().view(trace.layout, trace.dtype);
}

}  // namespace plait

#include "base/layout.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace plait {
namespace {

Dims ascending_axes(int ndim) {
  Dims axes;
  for (int axis = 0; axis < ndim; ++axis) axes.push_back(axis);
  return axes;
}

/// Packs the axes in the order `fastest(0)`, `fastest(1)`, ...
Layout pack(const Dims& shape, int64_t itemsize, auto fastest) {
  Layout layout{shape, Dims(shape.size())};
  int64_t stride = itemsize;
  for (int i = 0; i < shape.size(); ++i) {
    layout.strides[fastest(i)] = stride;
    stride *= shape[fastest(i)];
  }
  // NumPy gives a new empty array no strides.
  if (stride == 0) std::ranges::fill(layout.strides, 0);
  return layout;
}

bool is_packed_as(const Layout& layout, int64_t itemsize, auto fastest) {
  int64_t stride = itemsize;
  for (int i = 0; i < layout.ndim(); ++i) {
    const int64_t extent = layout.shape[fastest(i)];
    if (extent != 1 && layout.strides[fastest(i)] != stride) return layout.size() == 0;
    stride *= extent;
  }
  return true;
}

/// Whether every operand that moves along both axes steps further along `a` than along `b`.
/// Nothing, if none moves along both.
std::optional<bool> all_step_further(std::span<const Layout* const> operands, int64_t a,
                                     int64_t b) {
  std::optional<bool> verdict;
  for (const Layout* layout : operands) {
    const auto moves = [&](int64_t axis) {
      return layout->shape[axis] != 1 && layout->strides[axis] != 0;
    };
    if (!moves(a) || !moves(b)) continue;
    if (std::abs(layout->strides[a]) <= std::abs(layout->strides[b])) return false;
    verdict = true;
  }
  return verdict;
}

}  // namespace

bool same_places(const Layout& a, const Layout& b) {
  if (a.offset != b.offset || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

Layout c_layout(const Dims& shape, int64_t itemsize) {
  return pack(shape, itemsize, [&](int i) { return shape.size() - 1 - i; });
}

Layout fortran_layout(const Dims& shape, int64_t itemsize) {
  return pack(shape, itemsize, [](int i) { return i; });
}

Layout packed_layout(const Dims& shape, int64_t itemsize, const Dims& order) {
  return pack(shape, itemsize, [&](int i) { return order[shape.size() - 1 - i]; });
}

Dims stride_order(const Layout& layout) {
  Dims order = ascending_axes(layout.ndim());
  const auto length = [&](int i) { return std::abs(layout.strides[order[i]]); };
  for (int i = 1; i < order.size(); ++i) {
    for (int j = i; j > 0 && length(j - 1) < length(j); --j) std::swap(order[j - 1], order[j]);
  }
  return order;
}

Dims agreed_order(std::span<const Layout* const> operands) {
  Dims order = ascending_axes(operands.front()->ndim());
  // An insertion sort that looks past the axes on which the operands have no opinion.
  for (int i = order.size() - 2; i >= 0; --i) {
    int place = i;
    for (int j = i + 1; j < order.size(); ++j) {
      const std::optional<bool> slower = all_step_further(operands, order[j], order[i]);
      if (!slower) continue;
      if (!*slower) break;
      place = j;
    }
    std::rotate(order.begin() + i, order.begin() + i + 1, order.begin() + place + 1);
  }
  return order;
}

bool is_c_contiguous(const Layout& layout, int64_t itemsize) {
  return is_packed_as(layout, itemsize, [&](int i) { return layout.ndim() - 1 - i; });
}

bool is_fortran_contiguous(const Layout& layout, int64_t itemsize) {
  return is_packed_as(layout, itemsize, [](int i) { return i; });
}

bool is_packed(const Layout& layout, int64_t itemsize) {
  if (is_c_contiguous(layout, itemsize)) return true;
  const Dims order = stride_order(layout);
  return is_packed_as(layout, itemsize, [&](int i) { return order[layout.ndim() - 1 - i]; });
}

bool broadcasts_to(const Dims& from, const Dims& shape) {
  if (from.size() > shape.size()) return false;
  return std::equal(from.begin(), from.end(), shape.end() - from.size(),
                    [](int64_t extent, int64_t wanted) { return extent == wanted || extent == 1; });
}

Layout broadcast_layout(const Layout& layout, const Dims& shape) {
  Layout result{shape, Dims(shape.size()), layout.offset};
  const int added = shape.size() - layout.ndim();
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.shape[axis] != 1) result.strides[added + axis] = layout.strides[axis];
  }
  return result;
}

ByteRange byte_range(const Layout& layout, int64_t itemsize) {
  ByteRange range{layout.offset, layout.offset + itemsize};
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.shape[axis] == 0) return {layout.offset, layout.offset};
    const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

Layout without_repeats(Layout layout) {
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.strides[axis] == 0 && layout.shape[axis] > 1) layout.shape[axis] = 1;
  }
  return layout;
}

int64_t distinct_size(const Layout& layout) {
  int64_t size = 1;
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.strides[axis] != 0) size *= layout.shape[axis];
  }
  return size;
}

}  // namespace plait

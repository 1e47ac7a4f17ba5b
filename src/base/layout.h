/// Where an array's elements lie in a block of memory. Every view is a layout.
#pragma once

#include <cstdint>
#include <span>

#include "base/shape.h"

namespace plait {

/// The element at `index` starts `offset + dot(index, strides)` bytes into the block.
struct Layout {
  Dims shape;
  Dims strides;
  int64_t offset = 0;

  int ndim() const { return shape.size(); }
  int64_t size() const { return element_count(shape); }

  void add_axis(int64_t extent, int64_t stride) {
    shape.push_back(extent);
    strides.push_back(stride);
  }
};

/// Whether two layouts give each index the same place. Strides of length-1 axes don't matter.
bool same_places(const Layout& a, const Layout& b);

/// Packed, with the last axis varying fastest.
Layout c_layout(const Dims& shape, int64_t itemsize);

/// Packed, with the first axis varying fastest.
Layout fortran_layout(const Dims& shape, int64_t itemsize);

/// Packed, with the axes running from slowest to fastest as in `order`.
Layout packed_layout(const Dims& shape, int64_t itemsize, const Dims& order);

/// The axes from longest stride to shortest, ties in C order: the `order="K"` of `copy`.
Dims stride_order(const Layout& layout);

/// The axes from slowest to fastest as several operands of one shape agree on them, and C order
/// where they don't: the `order="K"` of a ufunc.
Dims agreed_order(std::span<const Layout* const> operands);

bool is_c_contiguous(const Layout& layout, int64_t itemsize);
bool is_fortran_contiguous(const Layout& layout, int64_t itemsize);

/// Whether the elements fill a range of memory, going forwards, with the axes in any order.
bool is_packed(const Layout& layout, int64_t itemsize);

/// Whether `from` can be spread to `shape` without changing `shape`.
bool broadcasts_to(const Dims& from, const Dims& shape);

/// Spreads `layout` over `shape`, which it must broadcast to, with strides of zero.
Layout broadcast_layout(const Layout& layout, const Dims& shape);

/// The half-open range of bytes, from the start of the block, that a layout touches.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

ByteRange byte_range(const Layout& layout, int64_t itemsize);

/// The same elements, with a length of 1 along each axis that has a stride of zero.
Layout without_repeats(Layout layout);

/// The number of elements, not counting the repeats that strides of zero make.
int64_t distinct_size(const Layout& layout);

}  // namespace plait

#include "array/nn/windows.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/strided.h"
#include "array/indexing/indexing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr IndexItem all = IndexItem::slice();

constexpr IndexItem every(int64_t step) { return IndexItem::slice({}, {}, step); }

Array padded(const Array& images, const Slides& slides, double fill) {
  Dims shape = images.shape();
  std::array inside{all, all, all};
  for (const int axis : {1, 2}) {
    const Slide& slide = slides[axis - 1];
    inside[axis] = IndexItem::slice(slide.before, slide.before + shape[axis]);
    shape[axis] += slide.before + slide.after;
  }
  if (shape == images.shape()) return images;
  Array result = full_like(images, Number(fill), {.shape = shape});
  assign_index(result, inside, images);
  return result;
}

/// Windows that neither overlap nor leave gaps are a reshape, whose gradient needs no sums.
Array tiles(const Array& images, int64_t height, int64_t width) {
  const Dims& shape = images.shape();
  const int64_t down = shape[1] / height;
  const int64_t across = shape[2] / width;
  const Array covered = index(images, std::array{all, IndexItem::slice(0, down * height),
                                                 IndexItem::slice(0, across * width)});
  return transpose(reshape(covered, {shape[0], down, height, across, width, shape[3]}),
                   {0, 2, 4, 1, 3, 5});
}

bool is_tiling(const Slide& slide) {
  return slide.size == slide.stride && slide.size == slide.reach();
}

}  // namespace

Array batch_last(std::string_view layer, const Array& x) {
  if (x.ndim() == 4) return transpose(x, {1, 2, 3, 0});
  if (x.ndim() == 3) return expand_dims(x, {-1});
  throw ValueError(layer, ": expected (batch, channels, height, width) or (channels, height, ",
                   "width), found shape ", x.shape());
}

Array batch_first(const Array& images, int ndim) {
  return ndim == 4 ? transpose(images, {3, 0, 1, 2}) : squeeze(images, Dims{-1});
}

void check_fit(std::string_view layer, const Array& images, const Slides& slides) {
  const auto& [rows, columns] = slides;
  const Dims extents{images.shape()[1], images.shape()[2]};
  if (rows.room(extents[0]) >= 0 && columns.room(extents[1]) >= 0) return;
  throw ValueError(layer, ": a window that spans ", Dims{rows.reach(), columns.reach()},
                   " does not fit in an image of ", extents, " with padding ",
                   Dims{rows.before, columns.before});
}

bool has_channels_innermost(const Array& images) {
  return images.shape()[0] > 1 && images.strides()[0] == itemsize(images.dtype());
}

Array with_channels_innermost(const Array& images) {
  if (has_channels_innermost(images)) return images;
  return transpose(copy(transpose(images, {3, 1, 2, 0}), Order::c), {3, 1, 2, 0});
}

Array with_batch_innermost(const Array& images) { return reshape(ravel(images), images.shape()); }

Array windows(const Array& images, const Slides& slides, double fill) {
  const auto& [rows, columns] = slides;
  const Array source = padded(images, slides, fill);
  if (std::ranges::all_of(slides, is_tiling)) return tiles(source, rows.size, columns.size);
  const Array dense = sliding_window_view(source, {rows.reach(), columns.reach()}, Dims{1, 2});
  const std::array chosen{all, every(rows.stride),   every(columns.stride),
                          all, every(rows.dilation), every(columns.dilation)};
  return transpose(index(dense, chosen), {0, 4, 5, 1, 2, 3});
}

}  // namespace plait::nn

/// The windows that convolution and pooling slide over images.
///
/// Here images have the axes (channels, height, width, batch), and either the channels or the batch
/// is innermost in memory. Loops then run along that axis, however small the images are and
/// whatever the stride. A layer's result keeps the order, so the next layer finds it in place.
#pragma once

#include <array>
#include <string_view>

#include "array/nn/real.h"

namespace plait::nn {

/// How a window moves along one axis, which is padded `before` and `after`.
struct Slide {
  int64_t size = 1, stride = 1, dilation = 1, before = 0, after = 0;

  int64_t reach() const { return dilation * (size - 1) + 1; }

  /// How far the window can move.
  int64_t room(int64_t extent) const { return before + extent + after - reach(); }
  int64_t positions(int64_t extent) const { return room(extent) / stride + 1; }

  /// How much more padding would let one more window cover what the last leaves out.
  int64_t overhang(int64_t extent) const { return (stride - room(extent) % stride) % stride; }
};

/// Down the rows, and across the columns.
using Slides = std::array<Slide, 2>;

/// Raises ValueError unless `x` is ([batch,] channels, height, width).
Array batch_last(std::string_view layer, const Array& x);
Array batch_first(const Array& images, int ndim);

void check_fit(std::string_view layer, const Array& images, const Slides& slides);

bool has_channels_innermost(const Array& images);
Array with_channels_innermost(const Array& images);
Array with_batch_innermost(const Array& images);

/// A view of the padded images, of shape (channels, window's height, window's width, height, width,
/// batch).
Array windows(const Array& images, const Slides& slides, double fill);

}  // namespace plait::nn

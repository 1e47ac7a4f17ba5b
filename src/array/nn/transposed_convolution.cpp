/// The transpose of a convolution: each pixel adds a copy of the filters to the result.
#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/indexing/indexing.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/nn/windows.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr std::string_view layer = "conv_transpose2d";
constexpr IndexItem all = IndexItem::slice();

/// Each is a statement, even when only shapes are inferred. Enlarging 128 times needs this many.
constexpr int64_t most_taps = 1 << 16;

void check_filters(const Dims& shape, int64_t channels, int64_t groups) {
  if (shape.size() != 4 || shape[0] != channels || shape[2] == 0 || shape[3] == 0) {
    throw ValueError(layer, ": expected a weight of shape (", channels,
                     ", filters / groups, height, width), found ", shape);
  }
  if (shape[2] > most_taps / shape[3]) {
    throw ValueError(layer, ": a filter has at most ", most_taps, " elements, found shape ", shape);
  }
  if (groups < 1 || channels % groups != 0) {
    throw ValueError(layer, ": cannot split ", channels, " channels into ", groups, " groups");
  }
}

/// What each pixel adds through each tap: (filters, filters' height and width, height, width,
/// batch).
Array contributions(const Array& images, const Array& weights, int64_t groups) {
  const Dims& kernel = weights.shape();
  const Dims& shape = images.shape();
  const int64_t channels = kernel[0] / groups;
  const Array product = matmul(
      matrix_transpose(reshape(weights, {groups, channels, kernel[1] * kernel[2] * kernel[3]})),
      reshape(images, {groups, channels, shape[1] * shape[2] * shape[3]}));
  return reshape(product, {groups * kernel[1], kernel[2], kernel[3], shape[1], shape[2], shape[3]});
}

/// The places along one axis that a tap reaches from `count` pixels.
IndexItem reached(const Slide& slide, int64_t tap, int64_t count) {
  const int64_t first = tap * slide.dilation;
  return IndexItem::slice(first, first + (count - 1) * slide.stride + 1, slide.stride);
}

/// Here a slide's `before` is cut from both edges of the result, and its `after` is added to one.
Array overlap_and_add(const Array& parts, const Slides& slides) {
  const Dims counts{parts.shape()[3], parts.shape()[4]};
  Dims shape{parts.shape()[0], 0, 0, parts.shape()[5]};
  std::array kept{all, all, all};
  for (const int axis : {0, 1}) {
    const Slide& slide = slides[axis];
    shape[axis + 1] = (counts[axis] - 1) * slide.stride + slide.reach() + slide.after;
    if (counts[axis] == 0 || shape[axis + 1] <= 2 * slide.before) {
      throw ValueError(layer, ": nothing is left of an image of ", counts, " with padding ",
                       Dims{slides[0].before, slides[1].before});
    }
    kept[axis + 1] = IndexItem::slice(slide.before, shape[axis + 1] - slide.before);
  }
  const Array total = zeros(shape, parts.dtype());
  for (int64_t row = 0; row < slides[0].size; ++row) {
    for (int64_t column = 0; column < slides[1].size; ++column) {
      const Array target = index(total, std::array{all, reached(slides[0], row, counts[0]),
                                                   reached(slides[1], column, counts[1])});
      const std::array tap{all, IndexItem::integer(row), IndexItem::integer(column)};
      assign(target, target + index(parts, tap));
    }
  }
  return index(total, kept);
}

}  // namespace

Array conv_transpose2d(const Array& input, const Array& weight, const MaybeArray& bias,
                       const TransposedOptions& options) {
  const auto [x, dtype] = widen(layer, input);
  const Array images = batch_last(layer, x);
  const Array weights = as_type(check_real(layer, weight), x.dtype());
  check_filters(weights.shape(), images.shape()[0], options.groups);
  const Pair strides = pair(layer, "stride", options.stride, 1);
  const Pair dilations = pair(layer, "dilation", options.dilation, 1);
  const Pair sides = pair(layer, "padding", options.padding, 0);
  const Pair extras = pair(layer, "output_padding", options.output_padding, 0);
  const auto slide = [&](int axis) {
    return Slide{weights.shape()[axis + 2], strides[axis], dilations[axis], sides[axis],
                 extras[axis]};
  };

  Array result =
      overlap_and_add(contributions(images, weights, options.groups), {slide(0), slide(1)});
  if (bias) {
    const Array shifts = parameter(layer, "a bias", *bias, {result.shape()[0]}, x.dtype());
    result = result + expand_dims(shifts, {1, 2, 3});
  }
  return as_type(batch_first(result, x.ndim()), dtype);
}

}  // namespace plait::nn

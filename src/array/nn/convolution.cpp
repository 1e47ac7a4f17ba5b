/// Convolution, as a matrix product of the filters with the image's windows.
#include "array/matmul.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/nn/windows.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr std::string_view layer = "conv2d";

void check_filters(const Dims& shape, int64_t channels, int64_t groups) {
  if (shape.size() != 4 || shape[2] == 0 || shape[3] == 0) {
    throw ValueError(layer, ": expected a weight of shape (filters, channels / groups, height, ",
                     "width), found ", shape);
  }
  if (groups < 1 || shape[0] % groups != 0) {
    throw ValueError(layer, ": cannot split ", shape[0], " filters into ", groups, " groups");
  }
  if (shape[1] * groups != channels) {
    throw ValueError(layer, ": a weight of shape ", shape, " with groups=", groups, " needs ",
                     shape[1] * groups, " input channels, found ", channels);
  }
}

/// The padding on both sides together.
Pair total_padding(const Padding& padding, const Slides& slides) {
  if (const Dims* const sizes = std::get_if<Dims>(&padding)) {
    const Pair sides = pair(layer, "padding", *sizes, 0);
    return {2 * sides[0], 2 * sides[1]};
  }
  const auto& name = std::get<std::string>(padding);
  const auto& [rows, columns] = slides;
  if (name == "valid") return {0, 0};
  if (name != "same") {
    throw ValueError(layer, ": padding must be sizes, 'same' or 'valid', found '", name, "'");
  }
  if (rows.stride != 1 || columns.stride != 1) {
    throw ValueError(layer, ": padding='same' needs a stride of 1, found ",
                     Dims{rows.stride, columns.stride});
  }
  return {rows.reach() - 1, columns.reach() - 1};
}

Slides slides_for(const Dims& filters, const ConvolutionOptions& options) {
  const Pair strides = pair(layer, "stride", options.stride, 1);
  const Pair dilations = pair(layer, "dilation", options.dilation, 1);
  Slides slides{{{filters[2], strides[0], dilations[0]}, {filters[3], strides[1], dilations[1]}}};
  const Pair totals = total_padding(options.padding, slides);
  for (const int axis : {0, 1}) {
    slides[axis].before = totals[axis] / 2;
    slides[axis].after = totals[axis] - slides[axis].before;
  }
  return slides;
}

Array multiply_windows(const Array& images, const Array& filters, const Slides& slides,
                       int64_t groups) {
  const Array patches = windows(images, slides, 0);
  const Dims& kernel = filters.shape();
  const Dims shape{kernel[0], patches.shape()[3], patches.shape()[4], patches.shape()[5]};
  const int64_t depth = kernel[1] * kernel[2] * kernel[3];
  const Array matrix = reshape(patches, {groups, depth, shape[1] * shape[2] * shape[3]});
  return reshape(matmul(reshape(filters, {groups, kernel[0] / groups, depth}), matrix), shape);
}

}  // namespace

Array conv2d(const Array& input, const Array& weight, const MaybeArray& bias,
             const ConvolutionOptions& options) {
  const auto [x, dtype] = widen(layer, input);
  const Array images = batch_last(layer, x);
  const Array filters = as_type(check_real(layer, weight), x.dtype());
  check_filters(filters.shape(), images.shape()[0], options.groups);
  const Slides slides = slides_for(filters.shape(), options);
  check_fit(layer, images, slides);

  Array result = multiply_windows(images, filters, slides, options.groups);
  if (bias) {
    const int64_t count = filters.shape()[0];
    result =
        result + reshape(parameter(layer, "a bias", *bias, {count}, x.dtype()), {count, 1, 1, 1});
  }
  return as_type(batch_first(result, x.ndim()), dtype);
}

}  // namespace plait::nn

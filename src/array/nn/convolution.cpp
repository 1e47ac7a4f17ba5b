/// Convolution, by whichever method suits the shapes.
#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/indexing/indexing.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/nn/window_product.h"
#include "array/nn/windows.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr std::string_view layer = "conv2d";

/// Fewer windows than this don't repay rearranging the filters.
constexpr int64_t fewest_windows_in_place = 256;

/// Vectors that run along fewer channels or filters than this are partly idle.
constexpr int64_t full_vector = 16;

/// A filter of 7 by 7. More taps than this would be cut into several loops.
constexpr int64_t most_fused_taps = 49;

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

/// The operands of one convolution. Each method gives (filters, height, width, batch).
struct Convolution {
  Array images, filters;
  MaybeArray bias;
  Slides slides;
  int64_t groups;

  int64_t filter_count() const { return filters.shape()[0]; }
  int64_t channels_per_group() const { return filters.shape()[1]; }
  int64_t depth() const { return channels_per_group() * slides[0].size * slides[1].size; }

  Dims result_shape() const {
    const Dims& shape = images.shape();
    return {filter_count(), slides[0].positions(shape[1]), slides[1].positions(shape[2]), shape[3]};
  }

  int64_t window_count() const { return element_count(result_shape(), all_axes(4) & ~axis_bit(0)); }

  Array with_bias(const Array& sums) const {
    return bias ? sums + expand_dims(*bias, {1, 2, 3}) : sums;
  }

  /// Copies the windows into the columns of a matrix.
  Array as_matrix_product() const {
    const Array columns = reshape(windows(with_batch_innermost(images), slides, 0),
                                  {groups, depth(), window_count()});
    const Array rows = reshape(filters, {groups, filter_count() / groups, depth()});
    return with_bias(reshape(matmul(rows, columns), result_shape()));
  }

  /// For filters of 1 by 1, the pixels are the rows of a matrix already.
  Array as_product_with_pixels() const {
    const Array pixels = swapaxes(squeeze(windows(images, slides, 0), Dims{1, 2}), 0, 3);
    const Array product = matmul(pixels, transpose(squeeze(filters, Dims{2, 3})));
    return with_bias(swapaxes(product, 0, 3));
  }

  Array by_reading_windows_in_place() const {
    const int64_t count = filter_count() / groups;
    const Dims kernel{groups, count, channels_per_group(), slides[0].size, slides[1].size};
    const Array patches = windows(images, slides, 0);
    Dims grouped = patches.shape();
    grouped[0] = channels_per_group();
    grouped.insert(0, groups);
    const Array product = window_product(
        transpose(reshape(patches, grouped), {0, 6, 4, 5, 2, 3, 1}),
        transpose(reshape(filters, kernel), {0, 3, 4, 2, 1}),
        bias ? reshape(*bias, {groups, count}) : zeros({groups, count}, images.dtype()));
    const Dims shape = result_shape();
    const Array pixels =
        reshape(moveaxis(product, {0}, {3}), {shape[3], shape[1], shape[2], shape[0]});
    return swapaxes(pixels, 0, 3);
  }

  /// With one filter for each channel there is no matrix, and the taps fuse into one loop.
  Array tap_by_tap() const {
    const Array source = groups >= full_vector ? with_channels_innermost(images) : images;
    const Array patches = windows(source, slides, 0);
    const Array weights = copy(transpose(filters, {2, 3, 0, 1}), Order::c);
    MaybeArray total;
    for (int64_t row = 0; row < slides[0].size; ++row) {
      for (int64_t column = 0; column < slides[1].size; ++column) {
        const std::array tap{IndexItem::integer(row), IndexItem::integer(column)};
        const Array term =
            index(moveaxis(patches, {0}, {2}), tap) * expand_dims(index(weights, tap), {2, 3});
        total = total ? *total + term : term;
      }
    }
    return with_bias(*total);
  }

  Array by_fastest_method() const {
    const bool is_depthwise = filter_count() == groups && channels_per_group() == 1;
    if (is_depthwise && depth() <= most_fused_taps) return tap_by_tap();
    const bool keeps_order = has_channels_innermost(images);
    const bool is_on_host = images.device() == nullptr && filters.device() == nullptr;
    if (is_on_host && window_count() >= fewest_windows_in_place &&
        (keeps_order || filter_count() / groups >= full_vector)) {
      return by_reading_windows_in_place();
    }
    const bool is_pointwise = groups == 1 && depth() == channels_per_group();
    return is_pointwise && keeps_order ? as_product_with_pixels() : as_matrix_product();
  }
};

}  // namespace

Array conv2d(const Array& input, const Array& weight, const MaybeArray& bias,
             const ConvolutionOptions& options) {
  const auto [x, dtype] = widen(layer, input);
  const Array images = batch_last(layer, x);
  const Array filters = as_type(check_real(layer, weight), x.dtype());
  check_filters(filters.shape(), images.shape()[0], options.groups);
  const Slides slides = slides_for(filters.shape(), options);
  check_fit(layer, images, slides);

  MaybeArray shifts;
  if (bias) shifts = parameter(layer, "a bias", *bias, {filters.shape()[0]}, x.dtype());

  const Array result =
      Convolution{images, filters, shifts, slides, options.groups}.by_fastest_method();
  return as_type(batch_first(result, x.ndim()), dtype);
}

}  // namespace plait::nn

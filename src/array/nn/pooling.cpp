#include "array/nn/pooling.h"

#include <limits>

#include "array/elementwise.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/reduction.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

/// Pools whole rows first, which is contiguous work and leaves less for the strided pass.
Array pool(decltype(sum)* reduction, const Array& images, const Slides& slides, double fill) {
  const ReduceOptions within_window{.axes = Dims{1, 2}};
  const Array source = has_channels_innermost(images) ? images : with_batch_innermost(images);
  const Array lower = reduction(windows(source, {slides[0], Slide()}, fill), within_window);
  return reduction(windows(lower, {Slide(), slides[1]}, fill), within_window);
}

/// Pads the far edge for one more window, if that would start inside the image.
void overhang(Slide& slide, int64_t extent) {
  const int64_t extra = slide.overhang(extent);
  if (slide.room(extent) + extra < slide.before + extent) slide.after += extra;
}

Slides slides_for(std::string_view layer, const Array& images, const PoolOptions& options) {
  const Pair sizes = pair(layer, "kernel_size", options.kernel_size, 1);
  const Pair strides = options.stride ? pair(layer, "stride", *options.stride, 1) : sizes;
  const Pair dilations = pair(layer, "dilation", options.dilation, 1);
  const Pair sides = pair(layer, "padding", options.padding, 0);
  Slides slides;
  for (const int axis : {0, 1}) {
    if (2 * sides[axis] > sizes[axis]) {
      throw ValueError(layer, ": padding ", Dims(sides), " is more than half of kernel_size ",
                       Dims(sizes));
    }
    slides[axis] = {sizes[axis], strides[axis], dilations[axis], sides[axis], sides[axis]};
    if (options.ceil_mode) overhang(slides[axis], images.shape()[axis + 1]);
  }
  check_fit(layer, images, slides);
  return slides;
}

Array counts_along(const Slide& slide, int64_t extent, bool with_padding) {
  const int64_t margin = with_padding ? slide.before : 0;
  const Array starts = positions(slide.positions(extent)) * slide.stride - slide.before;
  return apply<"minimum">({starts + slide.size, Number(extent + margin)}) -
         apply<"maximum">({starts, Number(-margin)});
}

}  // namespace

Array window_maxima(const Array& images, const Slides& slides) {
  return pool(max, images, slides, -std::numeric_limits<double>::infinity());
}

Array window_sums(const Array& images, const Slides& slides) {
  return pool(sum, images, slides, 0);
}

Array window_counts(const Array& images, const Slides& slides, bool with_padding) {
  const Array heights = counts_along(slides[0], images.shape()[1], with_padding);
  const Array widths = counts_along(slides[1], images.shape()[2], with_padding);
  return as_type(expand_dims(heights, {1, 2}) * expand_dims(widths, {1}), images.dtype());
}

Array max_pool2d(const Array& input, const PoolOptions& options) {
  constexpr std::string_view layer = "max_pool2d";
  const auto [x, dtype] = widen(layer, input);
  const Array images = batch_last(layer, x);
  const Array maxima = window_maxima(images, slides_for(layer, images, options));
  return as_type(batch_first(maxima, x.ndim()), dtype);
}

Array avg_pool2d(const Array& input, const PoolOptions& options, bool count_include_pad,
                 std::optional<int64_t> divisor_override) {
  constexpr std::string_view layer = "avg_pool2d";
  const auto [x, dtype] = widen(layer, input);
  const Array images = batch_last(layer, x);
  if (divisor_override == 0) throw ValueError(layer, ": divisor_override must not be 0");
  const Slides slides = slides_for(layer, images, options);

  const bool do_counts_vary = !divisor_override && (options.ceil_mode || !count_include_pad);
  const Real divisor = do_counts_vary
                           ? Real(window_counts(images, slides, count_include_pad))
                           : Real(divisor_override.value_or(slides[0].size * slides[1].size));
  return as_type(batch_first(window_sums(images, slides) / divisor, x.ndim()), dtype);
}

}  // namespace plait::nn

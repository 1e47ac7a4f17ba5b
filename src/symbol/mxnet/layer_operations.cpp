/// MXNet's layers that differ from plait's own, or have no counterpart among them.
#include <numeric>

#include "array/elementwise.h"
#include "array/functions/joining.h"
#include "array/nn/arguments.h"
#include "array/nn/pooling.h"
#include "array/nn/registration.h"
#include "array/reduction.h"
#include "array/views.h"

namespace plait::sym::mxnet {
namespace {

using namespace nn;

Dims axes_from(int first, const Array& x) {
  Dims axes;
  for (int axis = first; axis < x.ndim(); ++axis) axes.push_back(axis);
  return axes;
}

Array batch_norm_along(const Array& input, const Array& mean, const Array& variance,
                       const Array& weight, const Array& bias, double eps, int64_t axis,
                       bool fix_gamma) {
  const Affine affine{fix_gamma ? std::nullopt : MaybeArray(weight), bias};
  const Array y = batch_norm(swapaxes(input, 1, axis), {mean, variance, 0}, affine, false, eps);
  return swapaxes(y, 1, axis);
}

[[noreturn]] void refuse_pool_type(std::string_view pool_type) {
  throw ValueError("Pooling: pool_type must be 'max', 'avg' or 'sum', found '", pool_type, "'");
}

struct PoolSizes {
  Pair kernel, stride, pad;
};

/// With `full`, the last window may hang over the edge by any amount.
Slides pool_slides(const Array& images, const PoolSizes& sizes, bool full) {
  Slides slides;
  for (const int axis : {0, 1}) {
    Slide& slide = slides[axis];
    slide = {sizes.kernel[axis], sizes.stride[axis], 1, sizes.pad[axis], sizes.pad[axis]};
    if (full) slide.after += slide.overhang(images.shape()[axis + 1]);
  }
  check_fit("Pooling", images, slides);
  return slides;
}

Array pool(const Array& images, const Slides& slides, std::string_view pool_type, bool count_pad) {
  if (pool_type == "max") return window_maxima(images, slides);
  if (pool_type == "sum") return window_sums(images, slides);
  if (pool_type != "avg") refuse_pool_type(pool_type);
  return window_sums(images, slides) / window_counts(images, slides, count_pad);
}

Array pooling(const Array& input, const Dims& kernel, std::string_view pool_type,
              const Dims& stride, const Dims& pad, bool full, bool count_include_pad) {
  constexpr std::string_view name = "Pooling";
  const auto [x, dtype] = widen(name, input);
  PoolSizes sizes{pair(name, "kernel", kernel, 1), pair(name, "stride", stride, 1),
                  pair(name, "pad", pad, 0)};
  if (x.ndim() != kernel.size() + 2) {
    throw ValueError(name, ": a kernel of ", kernel, " does not suit shape ", x.shape());
  }
  // A signal is an image of height 1.
  const Dims added_axes = kernel.size() == 1 ? Dims{2} : Dims();
  if (!added_axes.empty()) sizes = {{1, sizes.kernel[1]}, {1, sizes.stride[1]}, {0, sizes.pad[1]}};
  const Array images = batch_last(name, expand_dims(x, added_axes));
  const Array pooled = pool(images, pool_slides(images, sizes, full), pool_type, count_include_pad);
  return as_type(squeeze(batch_first(pooled, 4), added_axes), dtype);
}

Array global_pooling(const Array& input, std::string_view pool_type) {
  const ReduceOptions over_image{.axes = axes_from(2, input), .keepdims = true};
  if (pool_type == "max") return max(input, over_image);
  if (pool_type == "sum") return sum(input, over_image);
  if (pool_type != "avg") refuse_pool_type(pool_type);
  return mean(input, over_image);
}

/// Repeats each pixel, so that the images become as high as `height`.
Array enlarge(const Array& images, int64_t height) {
  const Dims& shape = images.shape();
  if (images.ndim() != 4 || shape[2] == 0 || height % shape[2] != 0) {
    throw ValueError("UpSampling: cannot enlarge shape ", shape, " to a height of ", height);
  }
  const int64_t scale = height / shape[2];
  const Dims blocks{shape[0], shape[1], shape[2], scale, shape[3], scale};
  const Array repeated = broadcast_to(expand_dims(images, {3, 5}), blocks);
  return reshape(copy(repeated, Order::c), {shape[0], shape[1], height, shape[3] * scale});
}

/// The first input grows by `scale`, and the others to its new size.
Array up_sampling(const std::vector<Array>& inputs, int64_t scale, bool add) {
  if (inputs.empty() || inputs[0].ndim() != 4) {
    throw ValueError("UpSampling: expected inputs of shape (batch, channels, height, width)");
  }
  const int64_t height = inputs[0].shape()[2] * pair("UpSampling", "scale", {scale}, 1)[0];
  std::vector<Array> pieces;
  for (const Array& images : inputs) pieces.push_back(enlarge(images, height));
  if (!add && pieces.size() > 1) return concatenate(pieces, 1);
  return std::accumulate(pieces.begin() + 1, pieces.end(), pieces[0],
                         [](const Array& a, const Array& b) { return a + b; });
}

Array instance_softmax(const Array& input) { return softmax(input, axes_from(1, input)); }

Array l2_normalization(const Array& input, std::string_view mode, double eps) {
  if (mode != "instance" && mode != "channel" && mode != "spatial") {
    throw ValueError("L2Normalization: there is no mode '", mode, "'");
  }
  const auto [x, dtype] = widen("L2Normalization", input);
  const Dims axes = mode == "channel" ? Dims{1} : axes_from(mode == "instance" ? 1 : 2, x);
  return as_type(x / apply<"sqrt">({sum(x * x, {.axes = axes, .keepdims = true}) + eps}), dtype);
}

/// Divides each element by a power of the energy in the `nsize` channels around it.
Array local_response(const Array& input, int64_t nsize, double alpha, double beta, double knorm) {
  const auto [x, dtype] = widen("LRN", input);
  if (x.ndim() != 4 || pair("LRN", "nsize", {nsize}, 1)[0] % 2 == 0) {
    throw ValueError("LRN: expected images and an odd nsize, found shape ", x.shape(), " and ",
                     nsize);
  }
  // Windows slide along axis 1, which here is the channels.
  const Slide channels{.size = nsize, .before = nsize / 2, .after = nsize / 2};
  const Array energy = window_sums(x * x, {channels, Slide()});
  const Array base = knorm + alpha / static_cast<double>(nsize) * energy;
  return as_type(x * apply<"power">({base, Number(-beta)}), dtype);
}

[[maybe_unused]] const bool registered = [] {
  register_layer(
      "mxnet_batch_norm",
      {"input", "running_mean", "running_var", "weight", "bias", "eps", "axis", "fix_gamma"},
      batch_norm_along);
  register_layer("mxnet_pooling",
                 {"input", "kernel", "pool_type", "stride", "pad", "full", "count_include_pad"},
                 pooling);
  register_layer("mxnet_global_pooling", {"input", "pool_type"}, global_pooling);
  register_layer("mxnet_upsampling", {"inputs", "scale", "add"}, up_sampling);
  register_layer("mxnet_instance_softmax", {"input"}, instance_softmax);
  register_layer("mxnet_l2_normalization", {"input", "mode", "eps"}, l2_normalization);
  register_layer("mxnet_lrn", {"input", "nsize", "alpha", "beta", "knorm"}, local_response);
  return true;
}();

}  // namespace
}  // namespace plait::sym::mxnet

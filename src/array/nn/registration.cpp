#include "array/nn/registration.h"

namespace plait::nn {
namespace {

using In = const Array&;
using Optional = const MaybeArray&;
using Sizes = const Dims&;
using MaybeSizes = const std::optional<Dims>&;

constexpr std::nullopt_t none = std::nullopt;
constexpr double default_eps = 1e-5;

void add_activations() {
  register_layer("relu", {"input"}, relu);
  register_layer("sigmoid", {"input"}, sigmoid);
  register_layer("silu", {"input"}, silu);
  register_layer("gelu", {"input", {"approximate", "none"}}, gelu);
  register_layer("softplus", {"input", {"beta", 1.0}, {"threshold", 20.0}}, softplus);
  register_layer("leaky_relu", {"input", {"negative_slope", 0.01}}, leaky_relu);
  register_layer("prelu", {"input", "weight"}, prelu);
  register_layer("elu", {"input", {"alpha", 1.0}}, elu);
}

void add_probabilities() {
  register_layer("softmax", {"input", {"dim", -1}}, softmax);
  register_layer("log_softmax", {"input", {"dim", -1}}, log_softmax);
  register_layer("logsumexp", {"input", {"dim", none}, {"keepdim", false}}, logsumexp);
  register_layer("cross_entropy",
                 {"input",
                  "target",
                  {"weight", none},
                  {"ignore_index", -100},
                  {"reduction", "mean"},
                  {"label_smoothing", 0.0}},
                 [](In input, In target, Optional weight, int64_t ignored,
                    std::string_view reduction, const Real& smoothing) {
                   return cross_entropy(input, target, {weight, ignored, reduction, smoothing});
                 });
}

void add_regularisers() {
  register_layer(
      "layer_norm",
      {"input", {"normalized_shape", none}, {"weight", none}, {"bias", none}, {"eps", default_eps}},
      [](In input, MaybeSizes shape, Optional weight, Optional bias, const Real& eps) {
        const Dims last_axis{input.ndim() > 0 ? input.shape().back() : 1};
        return layer_norm(input, shape.value_or(last_axis), {weight, bias}, eps);
      });
  register_layer("batch_norm",
                 {"input",
                  "running_mean",
                  "running_var",
                  {"weight", none},
                  {"bias", none},
                  {"training", false},
                  {"momentum", 0.1},
                  {"eps", default_eps}},
                 [](In input, Optional mean, Optional variance, Optional weight, Optional bias,
                    bool training, const Real& momentum, const Real& eps) {
                   return batch_norm(input, {mean, variance, momentum}, {weight, bias}, training,
                                     eps);
                 });
  register_layer("dropout", {"input", {"p", 0.5}, {"training", true}}, dropout);
  ffi::register_function("nn.seed", seed, {.parameters = {"seed"}, .lock = ffi::Lock::held}, {});
}

void add_products() {
  register_layer("linear", {"input", "weight", {"bias", none}}, linear);
  register_layer("attention",
                 {"query",
                  "key",
                  "value",
                  {"attn_mask", none},
                  {"dropout_p", 0.0},
                  {"is_causal", false},
                  {"scale", none}},
                 [](In query, In key, In value, Optional mask, const Real& p, bool is_causal,
                    const std::optional<Real>& scale) {
                   return attention(query, key, value, {mask, p, is_causal, scale});
                 });
}

void add_convolutions() {
  register_layer("conv2d",
                 {"input",
                  "weight",
                  {"bias", none},
                  {"stride", 1},
                  {"padding", 0},
                  {"dilation", 1},
                  {"groups", 1}},
                 [](In input, In weight, Optional bias, Sizes stride, const Padding& padding,
                    Sizes dilation, int64_t groups) {
                   return conv2d(input, weight, bias, {stride, padding, dilation, groups});
                 });
  register_layer("conv_transpose2d",
                 {"input",
                  "weight",
                  {"bias", none},
                  {"stride", 1},
                  {"padding", 0},
                  {"output_padding", 0},
                  {"groups", 1},
                  {"dilation", 1}},
                 [](In input, In weight, Optional bias, Sizes stride, Sizes padding, Sizes extra,
                    int64_t groups, Sizes dilation) {
                   return conv_transpose2d(input, weight, bias,
                                           {stride, padding, extra, dilation, groups});
                 });
}

void add_pools() {
  register_layer(
      "max_pool2d",
      {"input",
       "kernel_size",
       {"stride", none},
       {"padding", 0},
       {"dilation", 1},
       {"ceil_mode", false}},
      [](In input, Sizes size, MaybeSizes stride, Sizes padding, Sizes dilation, bool ceil_mode) {
        return max_pool2d(input, {size, stride, padding, dilation, ceil_mode});
      });
  register_layer("avg_pool2d",
                 {"input",
                  "kernel_size",
                  {"stride", none},
                  {"padding", 0},
                  {"ceil_mode", false},
                  {"count_include_pad", true},
                  {"divisor_override", none}},
                 [](In input, Sizes size, MaybeSizes stride, Sizes padding, bool ceil_mode,
                    bool count_include_pad, std::optional<int64_t> divisor) {
                   return avg_pool2d(input, {size, stride, padding, {1}, ceil_mode},
                                     count_include_pad, divisor);
                 });
}

[[maybe_unused]] const bool registered = [] {
  add_activations();
  add_probabilities();
  add_regularisers();
  add_products();
  add_convolutions();
  add_pools();
  return true;
}();

}  // namespace
}  // namespace plait::nn

/// The operators that are layers of networks.
#include <algorithm>
#include <limits>

#include "symbol/mxnet/rules.h"

namespace plait::sym::mxnet {
namespace {

using ffi::Any;

int64_t positive(const Translation& node, std::string_view name,
                 std::optional<int64_t> usual = {}) {
  constexpr int64_t largest = std::numeric_limits<int32_t>::max();
  const int64_t number = node.integer(name, usual);
  if (number >= 1 && number <= largest) return number;
  throw ValueError(name, " must be from 1 to ", largest, ", not ", number);
}

void require_channels_first(const Translation& node) {
  const std::string_view layout = node.text("layout", "NCHW");
  if (layout != "NCHW" && layout != "NCW") node.unsupported("layout");
}

Dims kernel_of(const Translation& node) {
  Dims kernel = node.sizes("kernel");
  if (kernel.empty()) throw ValueError("it lacks the option kernel");
  if (kernel.size() > 2) node.unsupported("kernel");
  return kernel;
}

Any bias_of(const Translation& node, int64_t count, bool usually_none = false) {
  return node.flag("no_bias", usually_none) ? Any() : Any(node.input(2, Dims{count}));
}

/// An option with a size for the height and the width. A signal is an image of height 1.
Dims planar(const Translation& node, std::string_view name, int64_t usual, bool is_signal) {
  Dims sizes = node.sizes(name, is_signal ? Dims{usual} : Dims{usual, usual});
  if (is_signal) sizes.insert(0, usual);
  return sizes;
}

/// `leading` is the weight's first two sizes.
SymbolRef slide_filters(const Translation& node, Dims leading, std::vector<NamedValue> arguments) {
  const Dims kernel = kernel_of(node);
  require_channels_first(node);
  const bool is_signal = kernel.size() == 1;
  const auto as_image = [&](std::string_view role, const SymbolRef& x) {
    return is_signal ? node.step(role, "expand_dims", {{"x", x}, {"axis", 2}}) : x;
  };
  leading.append(kernel);
  arguments.insert(arguments.end(), {{"input", as_image("image", node.input(0))},
                                     {"weight", as_image("filters", node.input(1, leading))},
                                     {"stride", planar(node, "stride", 1, is_signal)},
                                     {"padding", planar(node, "pad", 0, is_signal)},
                                     {"dilation", planar(node, "dilate", 1, is_signal)},
                                     {"groups", positive(node, "num_group", 1)}});
  if (!is_signal) return node.result(node.target(), arguments);
  return node.result("squeeze", {{"x", node.step("rows", node.target(), arguments)}, {"axis", 2}});
}

SymbolRef convolution(const Translation& node) {
  const int64_t filters = positive(node, "num_filter");
  return slide_filters(node, {filters, any_size}, {{"bias", bias_of(node, filters)}});
}

SymbolRef deconvolution(const Translation& node) {
  if (std::ranges::any_of(node.sizes("target_shape"), [](int64_t size) { return size != 0; })) {
    node.unsupported("target_shape");
  }
  const int64_t filters = positive(node, "num_filter");
  const bool is_signal = node.sizes("kernel").size() == 1;
  return slide_filters(node, {any_size, filters / positive(node, "num_group", 1)},
                       {{"bias", bias_of(node, filters, /*usually_none=*/true)},
                        {"output_padding", planar(node, "adj", 0, is_signal)}});
}

SymbolRef fully_connected(const Translation& node) {
  const int64_t outputs = positive(node, "num_hidden");
  SymbolRef rows = node.input(0);
  if (node.flag("flatten", true)) rows = node.step("rows", "mxnet_flatten", {{"input", rows}});
  return node.result("linear", {{"input", rows},
                                {"weight", node.input(1, Dims{outputs, any_size})},
                                {"bias", bias_of(node, outputs)}});
}

SymbolRef batch_norm(const Translation& node) {
  if (node.flag("output_mean_var")) node.unsupported("output_mean_var");
  std::vector<NamedValue> arguments{{"input", node.input(0)},
                                    {"weight", node.input(1)},
                                    {"bias", node.input(2)},
                                    {"running_mean", node.state(3, "moving_mean")},
                                    {"running_var", node.state(4, "moving_var")},
                                    {"eps", node.real("eps", 1e-3)}};
  const int64_t axis = node.integer("axis", 1);
  const bool fix_gamma = node.flag("fix_gamma", true);
  if (axis == 1 && !fix_gamma) return node.result("batch_norm", arguments);
  arguments.insert(arguments.end(), {{"axis", axis}, {"fix_gamma", fix_gamma}});
  return node.result("mxnet_batch_norm", arguments);
}

SymbolRef activation(const Translation& node) {
  const std::string_view kind = node.text("act_type");
  const SymbolRef x = node.input(0);
  if (kind == "relu" || kind == "sigmoid") return node.result(kind, {{"input", x}});
  if (kind == "tanh") return node.result(kind, {{"x", x}});
  if (kind == "softrelu") return node.result("softplus", {{"input", x}});
  if (kind != "softsign") node.unsupported("act_type");
  const SymbolRef size = node.step("size", "absolute", {{"x", x}});
  return node.result("divide",
                     {{"x1", x}, {"x2", node.step("divisor", "add", {{"x1", size}, {"x2", 1}})}});
}

SymbolRef selu(const Translation& node) {
  // From Klambauer et al., "Self-normalizing neural networks".
  constexpr double alpha = 1.6732632423543772;
  constexpr double scale = 1.0507009873554805;
  const SymbolRef curve = node.step("elu", "elu", {{"input", node.input(0)}, {"alpha", alpha}});
  return node.result("multiply", {{"x1", curve}, {"x2", scale}});
}

SymbolRef leaky_relu(const Translation& node) {
  const std::string_view kind = node.text("act_type", "leaky");
  const NamedValue x{"input", node.input(0)};
  const double slope = node.real("slope", 0.25);
  if (kind == "leaky") return node.result("leaky_relu", {x, {"negative_slope", slope}});
  if (kind == "prelu") return node.result("prelu", {x, {"weight", node.input(1)}});
  if (kind == "elu") return node.result("elu", {x, {"alpha", slope}});
  if (kind == "gelu") return node.result("gelu", {x});
  if (kind == "selu") return selu(node);
  node.unsupported("act_type");
}

SymbolRef pooling(const Translation& node) {
  require_channels_first(node);
  const std::string_view kind = node.text("pool_type", "max");
  if (kind != "max" && kind != "avg" && kind != "sum") node.unsupported("pool_type");
  const NamedValue x{"input", node.input(0)};
  if (node.flag("global_pool"))
    return node.result("mxnet_global_pooling", {x, {"pool_type", kind}});

  const std::string_view convention = node.text("pooling_convention", "valid");
  if (convention != "valid" && convention != "full") node.unsupported("pooling_convention");
  return node.result("mxnet_pooling",
                     {x,
                      {"kernel", kernel_of(node)},
                      {"pool_type", kind},
                      {"stride", node.sizes("stride", {1})},
                      {"pad", node.sizes("pad", {0})},
                      {"full", convention == "full"},
                      {"count_include_pad", node.flag("count_include_pad", true)}});
}

SymbolRef up_sampling(const Translation& node) {
  const int64_t scale = positive(node, "scale");
  const std::string_view kind = node.text("sample_type");
  if (kind == "nearest") {
    const bool adds = node.text("multi_input_mode", "concat") == "sum";
    return node.result("mxnet_upsampling",
                       {{"inputs", node.inputs()}, {"scale", scale}, {"add", adds}});
  }
  if (kind != "bilinear") node.unsupported("sample_type");
  // The interpolation is in the weight, which has one filter for each channel.
  const int64_t channels = positive(node, "num_filter");
  const int64_t side = 2 * scale - scale % 2;
  return node.result("conv_transpose2d", {{"input", node.input(0)},
                                          {"weight", node.input(1, Dims{channels, 1, side, side})},
                                          {"stride", scale},
                                          {"padding", scale / 2},
                                          {"groups", channels}});
}

SymbolRef softmax_along(const Translation& node, int64_t axis) {
  return node.result("softmax", {{"input", node.input(0)}, {"dim", axis}});
}

SymbolRef softmax(const Translation& node) {
  if (node.flag("use_length")) node.unsupported("use_length");
  if (node.has("dtype")) node.unsupported("dtype");
  SymbolRef x = node.input(0);
  if (node.has("temperature")) {
    x = node.step("cooled", "divide", {{"x1", x}, {"x2", node.real("temperature")}});
  }
  return node.result(node.target(), {{"input", x}, {"dim", node.integer("axis", -1)}});
}

SymbolRef softmax_activation(const Translation& node) {
  const std::string_view mode = node.text("mode", "instance");
  if (mode != "instance" && mode != "channel") node.unsupported("mode");
  return softmax_along(node, mode == "channel" ? 1 : -1);
}

/// The label affects only MXNet's own gradient, so it is left out.
SymbolRef softmax_output(const Translation& node) {
  if (node.flag("multi_output")) return softmax_along(node, 1);
  if (node.flag("preserve_shape")) return softmax_along(node, -1);
  return node.result("mxnet_instance_softmax", {{"input", node.input(0)}});
}

SymbolRef dropout(const Translation& node) {
  const bool is_on = node.text("mode", "training") == "always";
  if (is_on && !node.sizes("axes").empty()) node.unsupported("axes");
  return node.result("dropout",
                     {{"input", node.input(0)}, {"p", node.real("p", 0.5)}, {"training", is_on}});
}

SymbolRef l2_normalization(const Translation& node) {
  const std::string_view mode = node.text("mode", "instance");
  if (mode != "instance" && mode != "channel" && mode != "spatial") node.unsupported("mode");
  return node.result("mxnet_l2_normalization",
                     {{"input", node.input(0)}, {"mode", mode}, {"eps", node.real("eps", 1e-10)}});
}

SymbolRef local_response(const Translation& node) {
  return node.result("mxnet_lrn", {{"input", node.input(0)},
                                   {"nsize", positive(node, "nsize")},
                                   {"alpha", node.real("alpha", 1e-4)},
                                   {"beta", node.real("beta", 0.75)},
                                   {"knorm", node.real("knorm", 2)}});
}

}  // namespace

std::span<const Rule> layer_rules() {
  static const std::vector<Rule> rules{
      {{"Activation"}, activation},
      {{"BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm"}, batch_norm},
      {{"Convolution", "Convolution_v1"}, convolution, "conv2d"},
      {{"Deconvolution"}, deconvolution, "conv_transpose2d"},
      {{"Dropout"}, dropout},
      {{"FullyConnected"}, fully_connected},
      {{"L2Normalization"}, l2_normalization},
      {{"LeakyReLU"}, leaky_relu},
      {{"LRN"}, local_response},
      {{"Pooling"}, pooling},
      {{"SoftmaxActivation"}, softmax_activation},
      {{"SoftmaxOutput", "Softmax"}, softmax_output},
      {{"UpSampling"}, up_sampling},
      {{"log_softmax"}, softmax, "log_softmax"},
      {{"softmax"}, softmax, "softmax"}};
  return rules;
}

}  // namespace plait::sym::mxnet

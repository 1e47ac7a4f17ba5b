/// The layers of neural networks, with the layouts and arguments of `torch.nn.functional`; see
/// python/plait/nn for what each means. Integers give float64, and float16 is computed as float32.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "array/nn/real.h"

namespace plait::nn {

using MaybeArray = std::optional<Array>;

Array relu(const Array& input);
Array sigmoid(const Array& input);
Array silu(const Array& input);
Array gelu(const Array& input, std::string_view approximate);
Array softplus(const Array& input, const Real& beta, const Real& threshold);

/// `slope` broadcasts against the input, and scales its negative elements.
Array leaky_relu(const Array& input, const Real& slope);

/// `leaky_relu` with one slope, or one for each position along axis 1.
Array prelu(const Array& input, const Array& weight);
Array elu(const Array& input, const Real& alpha);

Array softmax(const Array& input, const Dims& axes);
Array log_softmax(const Array& input, const Dims& axes);
Array logsumexp(const Array& input, const std::optional<Dims>& axes, bool keepdims);

/// A shift for exponentials that leaves infinities as they are, where their own would give NaN.
Array finite_peak(const Array& x, const std::optional<Dims>& axes);

struct LossOptions {
  MaybeArray weight;
  int64_t ignore_index;
  std::string_view reduction;
  Real label_smoothing;
};

Array cross_entropy(const Array& input, const Array& target, const LossOptions& options);

Array linear(const Array& input, const Array& weight, const MaybeArray& bias);

/// The scale and shift that follow a normalisation.
struct Affine {
  MaybeArray weight, bias;
};

struct RunningStatistics {
  MaybeArray mean, variance;
  Real momentum;
};

Array layer_norm(const Array& input, const Dims& shape, const Affine& affine, const Real& eps);
Array batch_norm(const Array& input, const RunningStatistics& running, const Affine& affine,
                 bool training, const Real& eps);

Array dropout(const Array& input, const Real& p, bool training);

/// Restarts the stream that dropout draws from. It starts with an unpredictable seed.
void seed(uint64_t key);

struct AttentionOptions {
  MaybeArray mask;
  Real dropout_p;
  bool is_causal;
  std::optional<Real> scale;
};

Array attention(const Array& query, const Array& key, const Array& value,
                const AttentionOptions& options);

/// Sizes, "same" or "valid".
using Padding = std::variant<Dims, std::string>;

/// Each of the sizes has one number for the height and one for the width, or one for both.
struct ConvolutionOptions {
  Dims stride;
  Padding padding;
  Dims dilation;
  int64_t groups;
};

Array conv2d(const Array& input, const Array& weight, const MaybeArray& bias,
             const ConvolutionOptions& options);

struct TransposedOptions {
  Dims stride, padding, output_padding, dilation;
  int64_t groups;
};

/// `weight` is (channels, filters / groups, height, width).
Array conv_transpose2d(const Array& input, const Array& weight, const MaybeArray& bias,
                       const TransposedOptions& options);

struct PoolOptions {
  Dims kernel_size;
  std::optional<Dims> stride;
  Dims padding;
  Dims dilation;
  bool ceil_mode;
};

Array max_pool2d(const Array& input, const PoolOptions& options);
Array avg_pool2d(const Array& input, const PoolOptions& options, bool count_include_pad,
                 std::optional<int64_t> divisor_override);

}  // namespace plait::nn

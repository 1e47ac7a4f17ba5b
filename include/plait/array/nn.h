/// The layers of neural networks. Each takes the parameters of `plait.nn`'s function, by position
/// and with the same defaults, as in `nn::conv2d(x, weight, none, Shape{2, 1}, "valid")`.
#pragma once

#include <plait/array/array.h>

#define PLAIT_LAYER(name)                               \
  template <class... Rest>                              \
  Array name(const Array& input, const Rest&... rest) { \
    return detail::call<"op." #name>(input, rest...);   \
  }

// clang-format off
namespace plait::inline api::nn {

/// Restarts the random stream of `dropout`.
inline void seed(uint64_t seed) { detail::call<"nn.seed">(seed); }

PLAIT_LAYER(relu) PLAIT_LAYER(gelu) PLAIT_LAYER(silu) PLAIT_LAYER(sigmoid) PLAIT_LAYER(softplus)
PLAIT_LAYER(softmax) PLAIT_LAYER(log_softmax) PLAIT_LAYER(logsumexp) PLAIT_LAYER(cross_entropy)
PLAIT_LAYER(layer_norm) PLAIT_LAYER(batch_norm) PLAIT_LAYER(dropout)
PLAIT_LAYER(linear) PLAIT_LAYER(attention)
PLAIT_LAYER(conv2d) PLAIT_LAYER(max_pool2d) PLAIT_LAYER(avg_pool2d)

}  // namespace plait::inline api::nn
// clang-format on

#undef PLAIT_LAYER

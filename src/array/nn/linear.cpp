/// The dense layer.
#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {

Array linear(const Array& input, const Array& weight, const MaybeArray& bias) {
  constexpr std::string_view layer = "linear";
  const auto [x, dtype] = widen(layer, input);
  const Array weights = as_type(check_real(layer, weight), x.dtype());
  if (x.ndim() == 0 || weights.ndim() < 1 || weights.ndim() > 2 ||
      weights.shape().back() != x.shape().back()) {
    throw ValueError(layer, ": expected an input of shape (..., features) and a weight of shape ",
                     "(outputs, features), found ", x.shape(), " and ", weights.shape());
  }
  const Array product = matmul(x, transpose(weights));
  if (!bias) return as_type(product, dtype);
  Dims outputs = weights.shape();
  outputs.pop_back();
  return as_type(product + parameter(layer, "a bias", *bias, outputs, x.dtype()), dtype);
}

}  // namespace plait::nn

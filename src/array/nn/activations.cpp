/// Layers that are functions of each element.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "array/elementwise.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

/// The standard normal distribution function. Its usual forms, 1 + erf and 1 + tanh, lose all their
/// digits in the negative tail.
Array normal_probability(const Array& x, std::string_view approximate) {
  if (approximate == "none") return 0.5 * apply<"erfc">({x * -std::sqrt(0.5)});
  if (approximate != "tanh") {
    throw ValueError("gelu: approximate must be 'none' or 'tanh', found '", approximate, "'");
  }
  // The approximation by Hendrycks and Gimpel.
  constexpr double cubic = 0.044715;
  const double slope = std::sqrt(2 / std::numbers::pi);
  return apply<"expit">({2 * slope * x * (1 + cubic * x * x)});
}

}  // namespace

Array relu(const Array& input) { return where(check_real("relu", input) <= 0, 0, input); }

Array sigmoid(const Array& input) {
  const auto [x, dtype] = widen("sigmoid", input);
  return as_type(apply<"expit">({x}), dtype);
}

Array silu(const Array& input) {
  const auto [x, dtype] = widen("silu", input);
  return as_type(x * apply<"expit">({x}), dtype);
}

Array gelu(const Array& input, std::string_view approximate) {
  const auto [x, dtype] = widen("gelu", input);
  return as_type(x * normal_probability(x, approximate), dtype);
}

Array softplus(const Array& input, const Real& beta, const Real& threshold) {
  const auto [x, dtype] = widen("softplus", input);
  const Array scaled = beta * x;
  const Array curve = apply<"log1p">({apply<"exp">({scaled})}) / beta;
  return as_type(where(threshold < scaled, x, curve), dtype);
}

Array leaky_relu(const Array& input, const Real& slope) {
  const auto [x, dtype] = widen("leaky_relu", input);
  return as_type(where(0 < x, x, x * slope), dtype);
}

Array prelu(const Array& input, const Array& weight) {
  const auto [x, dtype] = widen("prelu", input);
  const int64_t count = x.ndim() < 2 || weight.size() == 1 ? 1 : x.shape()[1];
  Dims shape(std::max(x.ndim() - 1, 0), 1);
  if (!shape.empty()) shape[0] = count;
  const Array slopes = parameter("prelu", "a weight", weight, {count}, x.dtype());
  return as_type(leaky_relu(x, reshape(slopes, shape)), dtype);
}

Array elu(const Array& input, const Real& alpha) {
  const auto [x, dtype] = widen("elu", input);
  return as_type(where(0 < x, x, alpha * apply<"expm1">({x})), dtype);
}

}  // namespace plait::nn

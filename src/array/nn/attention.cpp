/// Scaled dot-product attention.
#include <algorithm>
#include <cmath>
#include <limits>

#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/reduction.h"
#include "array/views.h"
#include "base/error.h"

namespace plait::nn {
namespace {

constexpr std::string_view layer = "attention";

int64_t rows_of(const Array& x) { return x.shape()[x.ndim() - 2]; }
int64_t columns_of(const Array& x) { return x.shape().back(); }

void check_shapes(const Array& query, const Array& key, const Array& value) {
  if (std::min({query.ndim(), key.ndim(), value.ndim()}) >= 2 &&
      columns_of(query) == columns_of(key) && rows_of(key) == rows_of(value)) {
    return;
  }
  throw ValueError(layer, ": expected shapes (..., queries, features), (..., keys, features) and ",
                   "(..., keys, outputs), found ", query.shape(), ", ", key.shape(), " and ",
                   value.shape());
}

Array masked(const Array& scores, const Array& mask) {
  const bool is_boolean = mask.dtype() == DType::boolean;
  if (!is_boolean && !is_floating(mask.dtype())) {
    throw TypeError(layer, ": attn_mask must be bool or floating, found ", mask.dtype());
  }
  Dims shape = scores.shape();
  if (!broadcast_with(shape, mask.shape()) || shape != scores.shape()) {
    throw ValueError(layer, ": attn_mask of shape ", mask.shape(), " does not broadcast to ",
                     scores.shape());
  }
  return is_boolean ? where(mask, scores, -std::numeric_limits<double>::infinity())
                    : scores + as_type(mask, scores.dtype());
}

Array causal_mask(const Array& scores) {
  return positions(columns_of(scores)) <= expand_dims(positions(rows_of(scores)), {-1});
}

/// A softmax that gives zeros for a row in which everything is masked.
Array weights_from(const Array& scores) {
  const Array powers = apply<"exp">({scores - finite_peak(scores, Dims{-1})});
  const Array totals = sum(powers, {.axes = Dims{-1}, .keepdims = true});
  return powers / where(equal(totals, 0), 1, totals);
}

}  // namespace

Array attention(const Array& query, const Array& key, const Array& value,
                const AttentionOptions& options) {
  const auto [queries, dtype] = widen(layer, query);
  const Array keys = as_type(check_real(layer, key), queries.dtype());
  const Array values = as_type(check_real(layer, value), queries.dtype());
  check_shapes(queries, keys, values);
  check_probability(layer, "dropout_p", options.dropout_p);

  const auto features = static_cast<double>(std::max<int64_t>(columns_of(queries), 1));
  const Real scale = options.scale.value_or(1 / std::sqrt(features));
  Array scores = matmul(queries, matrix_transpose(keys)) * scale;
  if (options.mask) scores = masked(scores, *options.mask);
  if (options.is_causal) scores = masked(scores, causal_mask(scores));
  return as_type(matmul(dropout(weights_from(scores), options.dropout_p, true), values), dtype);
}

}  // namespace plait::nn

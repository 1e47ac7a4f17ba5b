/// The inner loops of real matrix products, for each instruction set. Each keeps a tile of sums in
/// registers and, unlike BLAS, reads its operands where they lie.
#pragma once

#include <array>
#include <cstdint>

#include "backend/cpu/matmul/product.h"

namespace plait::cpu {

/// With `add`, a step adds the product to the result. How a sum is taken depends only on the depth.
struct ProductSteps {
  /// Sums multiples of the rows of `b`. Those, and the rows of the result, must be contiguous.
  void (*combine_rows)(const Product& product, bool add);

  /// Takes dot products. The rows of `a` and the columns of `b` must be contiguous.
  void (*take_dots)(const Product& product, bool add);

  int64_t lanes;  ///< The elements in a vector.
};

/// For float32 and for float64.
using ProductTable = std::array<ProductSteps, 2>;

}  // namespace plait::cpu

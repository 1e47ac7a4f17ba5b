/// Chooses how the blocks of a product are computed. BLAS begins by packing both operands, which
/// takes longer than the arithmetic if the product is thin or small, so those get kernels that
/// read the larger operand in place.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/cpu/matmul/product.h"

namespace plait::cpu {

/// A way to run a product on one of the `ProductSteps`.
struct Sweep {
  void (*step)(const Product& product, bool add);
  int64_t slab_depth;  ///< The terms of each sum that one pass over the result takes.
  bool is_transposed = false;

  // These matrices of the product, once it is transposed, go through a copy in C order.
  bool packs_a = false;
  bool packs_b = false;
  bool packs_result = false;
};

/// The choice follows from the whole product, so that cutting it up doesn't change the sums.
class Multiplier {
 public:
  Multiplier(const ProductKernels& kernels, const Product& whole);

  /// Computes a block of the product, or another product like it, on this thread.
  void operator()(const Product& block) const;

 private:
  void run_slabs(const Product& product) const;

  const ProductKernels& kernels_;
  std::optional<Sweep> sweep_;
};

}  // namespace plait::cpu

/// Describes the work that a GPU's queue takes.
#pragma once

#include <array>
#include <cstdint>

#include "backend/accelerator.h"

namespace plait::gpu {

/// The threads of one launch.
struct Grid {
  std::array<int64_t, 3> blocks = {1, 1, 1};
  std::array<int, 3> threads = {1, 1, 1};  ///< In each block.
  int64_t shared_bytes = 0;                ///< For CUDA's `extern __shared__`.
};

/// `c = a @ b` for `count` sets of matrices, in the form that BLAS takes: each has rows of adjacent
/// elements, or columns if it `is_transposed`, which `c` never is.
struct Product {
  struct Matrix {
    Address first;
    bool is_transposed;
    int64_t leading;  ///< Elements from one row, or column, to the next.
    int64_t stride;   ///< Elements from one matrix to the next. It may be zero for `a` and `b`.
  };

  DType dtype;
  int64_t rows, columns, depth, count;
  Matrix a, b, c;
};

}  // namespace plait::gpu

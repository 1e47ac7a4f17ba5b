/// Batched matrix products: by the maker's BLAS, as a loop, or in tiles.
#pragma once

#include <cstdint>

#include "backend/gpu/opaque/operand.h"

namespace plait::gpu {

/// `c = a @ b`. All three have one type and one batch shape, and `c` is packed and not empty.
struct Stacks {
  Operand c, a, b;

  int row_axis() const { return c.layout.ndim() - 2; }
  int column_axis() const { return c.layout.ndim() - 1; }
  int64_t rows() const { return c.extent(row_axis()); }
  int64_t columns() const { return c.extent(column_axis()); }
  int64_t depth() const { return a.extent(column_axis()); }
  int64_t count() const { return c.layout.size() / (rows() * columns()); }

  /// As in NumPy, sums of float16 products are rounded once.
  DType sum_type() const { return c.dtype == DType::float16 ? DType::float32 : c.dtype; }
};

void matmul(Gpu& gpu, const Stacks& stacks);

/// Returns false if the maker's BLAS can't do it or would need many calls.
bool multiply_by_blas(Gpu& gpu, const Stacks& stacks);

/// For any type and strides. Each block computes a square of the result, `tile_side` long.
void multiply_in_tiles(Gpu& gpu, const Stacks& stacks);
int64_t tile_side(const Traits& traits);

}  // namespace plait::gpu

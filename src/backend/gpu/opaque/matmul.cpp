#include "backend/gpu/opaque/matmul.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/gpu/opaque/formula.h"

namespace plait::gpu {
namespace {

/// Matrices of up to this many elements would leave most of any tile idle.
constexpr int64_t tiny_matrix = 64;

/// So would this few rows or columns, in a tile of plait's own.
constexpr int64_t thin_side = 4;

std::array<Layout*, 3> layouts_of(Stacks& stacks) {
  return {&stacks.c.layout, &stacks.a.layout, &stacks.b.layout};
}

/// The transposed product, which has the same elements.
Stacks transposed(const Stacks& stacks) {
  Stacks result{stacks.c, stacks.b, stacks.a};
  const int rows = stacks.row_axis();
  for (Layout* layout : layouts_of(result)) {
    std::swap(layout->shape[rows], layout->shape[rows + 1]);
    std::swap(layout->strides[rows], layout->strides[rows + 1]);
  }
  return result;
}

/// Puts the batch axes in the result's order, and leaves out those of length 1.
Stacks in_result_order(const Stacks& stacks) {
  Dims order;
  for (const int64_t axis : stride_order(stacks.c.layout)) {
    if (axis < stacks.row_axis() && stacks.c.shape()[axis] > 1) order.push_back(axis);
  }
  order.push_back(stacks.row_axis());
  order.push_back(stacks.column_axis());
  Stacks result = stacks;
  for (Layout* layout : layouts_of(result)) {
    Layout ordered{{}, {}, layout->offset};
    for (const int64_t axis : order) ordered.add_axis(layout->shape[axis], layout->strides[axis]);
    *layout = std::move(ordered);
  }
  return result;
}

/// Makes a batch axis part of the next one, if it continues that. The next one may be the rows: a
/// stack of matrices times one matrix is a single taller product.
void merge_with_next(Stacks& stacks, int axis) {
  const auto continues = [&](const Operand& operand) {
    return operand.extent(axis + 1) == 1 ||
           operand.stride(axis) == operand.extent(axis + 1) * operand.stride(axis + 1);
  };
  const bool is_into_rows = axis + 1 == stacks.row_axis();
  if (!continues(stacks.c) || !continues(stacks.a)) return;
  if (is_into_rows ? stacks.b.stride(axis) != 0 : !continues(stacks.b)) return;
  for (Layout* layout : layouts_of(stacks)) {
    if (!is_into_rows || layout != &stacks.b.layout) {
      if (layout->shape[axis + 1] == 1) layout->strides[axis + 1] = layout->strides[axis];
      layout->shape[axis + 1] *= layout->shape[axis];
    }
    layout->shape.erase(axis);
    layout->strides.erase(axis);
  }
}

Stacks with_fewest_axes(const Stacks& stacks) {
  // One matrix times a stack of columns is, transposed, a stack of rows times one matrix.
  Stacks result = in_result_order(stacks.columns() == 1 ? transposed(stacks) : stacks);
  for (int axis = result.row_axis() - 1; axis >= 0; --axis) merge_with_next(result, axis);
  return result;
}

/// A reduction reads an operand again for each row or column, but can share out any shape.
void multiply_as_loop(Gpu& gpu, const Stacks& stacks) {
  const int rows = stacks.row_axis();
  const Operand c = stacks.c.with_new_axis(rows + 1, stacks.depth(), 0);
  Formula formula(c.shape(), axis_bit(rows + 1));
  const auto factor = [&](const Operand& operand) {
    return formula.cast(formula.load(operand), stacks.sum_type());
  };
  const int product = formula.apply(op<"multiply">(),
                                    {factor(stacks.a.with_new_axis(rows + 2, stacks.columns(), 0)),
                                     factor(stacks.b.with_new_axis(rows, stacks.rows(), 0))});
  formula.store(formula.cast(formula.sum(product), c.dtype), c);
  std::move(formula).run(gpu);
}

/// Whether no element is used often enough for blocking to pay.
bool is_bound_by_memory(const Stacks& stacks) {
  return std::min({stacks.rows(), stacks.columns(), stacks.depth()}) == 1 ||
         stacks.rows() * stacks.columns() <= tiny_matrix;
}

bool fills_tiles(const Stacks& stacks, const Traits& traits) {
  if (std::min(stacks.rows(), stacks.columns()) <= thin_side) return false;
  const int64_t side = tile_side(traits);
  const int64_t tiles =
      stacks.count() * divide_up(stacks.rows(), side) * divide_up(stacks.columns(), side);
  // A few deep tiles would keep a few processors at work for long, and the others idle.
  return thin_side * tiles >= traits.processors || stacks.depth() <= side * side;
}

}  // namespace

void matmul(Gpu& gpu, const Stacks& stacks) {
  if (stacks.depth() == 0) return fill_with_zeros(gpu, stacks.c);
  const Stacks merged = with_fewest_axes(stacks);
  if (is_bound_by_memory(merged)) return multiply_as_loop(gpu, merged);
  if (multiply_by_blas(gpu, merged)) return;
  fills_tiles(merged, gpu.traits()) ? multiply_in_tiles(gpu, merged)
                                    : multiply_as_loop(gpu, merged);
}

}  // namespace plait::gpu

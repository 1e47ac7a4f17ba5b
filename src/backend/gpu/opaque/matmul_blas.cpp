/// Puts a product in the form that BLAS takes.
#include <algorithm>

#include "backend/gpu/opaque/formula.h"
#include "backend/gpu/opaque/matmul.h"

namespace plait::gpu {
namespace {

/// BLAS takes one batch axis, so others need a call for each index. That is worth it if the calls
/// are few, or if each has so many multiplications that it outlasts its launch.
constexpr int64_t few_calls = 16;
constexpr double long_call = 1 << 25;

/// Whether the elements along `inner` are adjacent, and such lines don't overlap along `outer`.
bool has_lines(const Operand& operand, int outer, int inner) {
  const int64_t size = itemsize(operand.dtype);
  return operand.stride(inner) == size && operand.stride(outer) >= operand.extent(inner) * size;
}

bool suits_blas(const Operand& operand) {
  const int rows = operand.layout.ndim() - 2;
  return std::ranges::min(operand.layout.strides) >= 0 &&
         (has_lines(operand, rows, rows + 1) || has_lines(operand, rows + 1, rows));
}

/// A matrix that the batch repeats is packed once.
Operand made_to_suit(Gpu& gpu, const Operand& operand) {
  if (suits_blas(operand)) return operand;
  Operand distinct = operand;
  for (int axis = 0; axis < operand.layout.ndim() - 2; ++axis) {
    if (operand.stride(axis) == 0) distinct.layout.shape[axis] = 1;
  }
  return packed(gpu, distinct).broadcast_to(operand.shape());
}

/// The matrices along `axis`, or with none the only one.
Product::Matrix matrices_of(const Operand& operand, int axis) {
  const int rows = operand.layout.ndim() - 2;
  const int64_t size = itemsize(operand.dtype);
  const bool is_transposed = !has_lines(operand, rows, rows + 1);
  return {.first = {operand.buffer.get(), operand.layout.offset},
          .is_transposed = is_transposed,
          .leading = operand.stride(is_transposed ? rows + 1 : rows) / size,
          .stride = axis < rows ? operand.stride(axis) / size : 0};
}

/// Makes a call for each index of the batch axes from `axis` on, other than `batched`.
bool multiply_each(Gpu& gpu, const Stacks& stacks, int batched, int axis) {
  const auto& [c, a, b] = stacks;
  if (axis == stacks.row_axis()) {
    return gpu.multiply({c.dtype, stacks.rows(), stacks.columns(), stacks.depth(), stacks.count(),
                         matrices_of(a, batched), matrices_of(b, batched),
                         matrices_of(c, batched)});
  }
  if (axis == batched) return multiply_each(gpu, stacks, batched, axis + 1);
  for (int64_t index = 0; index < c.extent(axis); ++index) {
    const Stacks one{c.with_axis(axis, 1, 0, index), a.with_axis(axis, 1, 0, index),
                     b.with_axis(axis, 1, 0, index)};
    if (!multiply_each(gpu, one, batched, axis + 1)) return false;
  }
  return true;
}

}  // namespace

bool multiply_by_blas(Gpu& gpu, const Stacks& stacks) {
  const auto& [c, a, b] = stacks;
  const int rows = stacks.row_axis();
  if (!is_inexact(c.dtype) || !has_lines(c, rows, rows + 1) || !suits_blas(c)) return false;

  const int64_t* const extents = c.shape().begin();
  const auto longest = static_cast<int>(std::max_element(extents, extents + rows) - extents);
  const int64_t calls = rows == 0 ? 1 : stacks.count() / extents[longest];
  const int64_t results = c.layout.size() / calls;
  const double multiplications = static_cast<double>(results) * static_cast<double>(stacks.depth());
  if (calls > few_calls && multiplications < long_call) return false;
  return multiply_each(gpu, {c, made_to_suit(gpu, a), made_to_suit(gpu, b)}, longest, 0);
}

}  // namespace plait::gpu

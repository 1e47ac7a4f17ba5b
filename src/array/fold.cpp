#include "array/fold.h"

#include <array>

#include "array/creation.h"
#include "array/deferral.h"
#include "array/elementwise.h"
#include "array/evaluate.h"
#include "array/profile.h"
#include "backend/cpu/kernels.h"
#include "ops/typing.h"

namespace plait {
namespace {

/// A reduction of this few elements is spelled out as element-wise steps. Its axis would be too
/// short for vectors, and as steps it fuses with whatever reads it, another reduction included.
constexpr int64_t max_unrolled = 4;

Array unrolled(const Op& reduction, const Array& array, AxisMask axes) {
  const auto term = [&](int64_t position) {
    Layout layout = array.layout();
    for (int axis = layout.ndim() - 1; axis >= 0; --axis) {
      if (!has_axis(axes, axis)) continue;
      layout.offset += position % layout.shape[axis] * layout.strides[axis];
      position /= std::exchange(layout.shape[axis], 1);
    }
    return array.view(std::move(layout));
  };
  const Op& combine = *folding_op(reduction);
  const int64_t count = element_count(array.shape(), axes);
  // A sum starts from zero, so it is never -0.
  Array result = &reduction == &op<"sum">() ? apply<"add">({term(0), Number(0)}) : term(0);
  for (int64_t position = 1; position < count; ++position) {
    result = apply(combine, {result, term(position)}, {});
  }
  return &result.storage() == &array.storage() ? copy(result) : result;
}

/// Folds all of a small contiguous array with one kernel call.
void fold_contiguous(const Op& reduction, const Array& array, const Array& result) {
  const cpu::Reducer& reducer = cpu::reducer(reduction, array.dtype());
  alignas(max_itemsize) std::array<std::byte, 2 * max_itemsize> accumulator;
  int64_t first = 0;
  const std::array<cpu::Tile, 4> tiles{{{result.data(), itemsize(result.dtype()), 0},
                                        {accumulator.data(), reducer.accumulator_size, 0},
                                        {array.data(), itemsize(array.dtype()), 0},
                                        {reinterpret_cast<std::byte*>(&first), 1, 0}}};
  reducer.start(accumulator.data(), 1);
  reducer.across(&tiles[1], 1, array.size());
  if (reducer.finish != nullptr) return reducer.finish(tiles.data(), 1, 1);
  copy_element(result.data(), accumulator.data(), result.dtype());
}

}  // namespace

Layout folded_layout(const Array& array, AxisMask axes, DType dtype) {
  Dims shape = array.shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) shape[axis] = 1;
  }
  if (shape.size() < 2) return c_layout(shape, itemsize(dtype));
  const Layout* const operand = &array.layout();
  return packed_layout(shape, itemsize(dtype), agreed_order({&operand, 1}));
}

Array fold(const Op& reduction, const Array& array, AxisMask axes) {
  const bool finds_index = reduction.types == TypeRule::index;
  const DType dtype = finds_index ? DType::int64 : array.dtype();
  Layout layout = folded_layout(array, axes, dtype);
  if (finds_index) layout = c_layout(layout.shape, itemsize(dtype));

  const int64_t count = element_count(array.shape(), axes);
  const bool runs_now = array.size() <= small_size && array.is_computed();
  if (array.size() == 0) return Array::allocated(std::move(layout), dtype);
  if (count == 1 && finds_index) return zeros(layout.shape, dtype);
  if (count == 1 || (count <= max_unrolled && !runs_now && !finds_index)) {
    return unrolled(reduction, array, axes);
  }
  if (runs_now && count == array.size() && !Profile::is_active() &&
      is_c_contiguous(array.layout(), itemsize(array.dtype()))) {
    Array result = Array::allocated(std::move(layout), dtype);
    fold_contiguous(reduction, array, result);
    return result;
  }
  Value input = array.value();
  Array result = finish_statement(defer(reduction, dtype, std::move(layout), {&input, 1}, axes),
                                  array.is_shared());
  if (runs_now) evaluate({&result, 1});
  return result;
}

}  // namespace plait

#include "array/evaluation/fold.h"

#include <array>

#include "array/creation.h"
#include "array/evaluation/compute.h"
#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/profile.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "backend/cpu/kernels.h"
#include "backend/users_op.h"
#include "ops/typing.h"

namespace plait {
namespace {

/// A reduction of this few elements is spelled out as element-wise steps. Its axis would be too
/// short for vectors, and as steps it fuses with whatever reads it, another reduction included.
constexpr int64_t max_unrolled = 4;

Value unrolled(const Op& reduction, const Layout& layout, const Value& input, AxisMask axes) {
  const auto term = [&](int64_t position) {
    Value value = input;
    for (int axis = layout.ndim() - 1; axis >= 0; --axis) {
      if (!has_axis(axes, axis)) continue;
      value.layout.offset += position % value.layout.shape[axis] * value.layout.strides[axis];
      position /= std::exchange(value.layout.shape[axis], 1);
    }
    return value;
  };
  const int64_t count = element_count(input.shape(), axes);
  const UsersOp* const custom = UsersOp::of(reduction);
  // A sum starts from zero, so it is never -0.
  const bool from_zero = &reduction == &op<"sum">();
  Value result = from_zero ? constant(0, input.dtype) : term(0);
  result.layout = broadcast_layout(result.layout, layout.shape);
  if (count == 1 && !from_zero) return convert(std::move(result), input.dtype, layout);
  for (int64_t position = from_zero ? 0 : 1; position < count; ++position) {
    std::array operands{std::move(result), term(position)};
    result = compute(custom != nullptr ? *custom->combine : *folding_op(reduction), input.dtype,
                     layout, operands);
  }
  return result;
}

/// Folds a small contiguous value with one kernel call, if `axes` are its first or its last ones.
bool fold_at_once(const Op& reduction, const Value& input, AxisMask axes, const Value& result) {
  const int ndim = input.layout.ndim();
  const AxisMask kept = all_axes(ndim) & ~axes;
  const bool folds_rows = (kept & (kept + 1)) == 0;
  if ((!folds_rows && (axes & (axes + 1)) != 0) ||
      !is_c_contiguous(input.layout, itemsize(input.dtype)) ||
      !is_c_contiguous(result.layout, itemsize(result.dtype))) {
    return false;
  }
  const cpu::Reducer& reducer = cpu::reducer(reduction, input.dtype);
  const int64_t results = result.layout.size();
  const int64_t count = element_count(input.shape(), axes);
  const int64_t columns = folds_rows ? count : results;
  const Ref<Node> accumulators =
      reducer.finish != nullptr ? Node::allocated(results * reducer.accumulator_size) : result.node;
  int64_t first = 0;
  const std::array<cpu::Tile, 4> tiles{
      {{result.data(), itemsize(result.dtype), 0},
       {accumulators->data(), reducer.accumulator_size, 0},
       {input.data(), itemsize(input.dtype), columns * itemsize(input.dtype)},
       {reinterpret_cast<std::byte*>(&first), folds_rows ? 1 : 0, folds_rows ? 0 : 1}}};
  reducer.start(accumulators->data(), results);
  (folds_rows ? reducer.across : reducer.down)(&tiles[1], folds_rows ? results : count, columns);
  if (reducer.finish != nullptr) reducer.finish(tiles.data(), 1, results);
  return true;
}

}  // namespace

Array fold(const Op& reduction, const Array& array, AxisMask axes) {
  const bool finds_index = reduction.types == TypeRule::index;
  const DType dtype = finds_index ? DType::int64 : array.dtype();
  Layout layout = folded_layout(array, axes, dtype);
  if (finds_index) {
    if (element_count(array.shape(), axes) == 1) return zeros(layout.shape, dtype);
    layout = c_layout(layout.shape, itemsize(dtype));
  }
  return primitive(reduction, {&array, 1}, dtype, std::move(layout), axes);
}

Layout folded_layout(const Array& array, AxisMask axes, DType dtype) {
  Dims shape = array.shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) shape[axis] = 1;
  }
  if (shape.size() < 2) return c_layout(shape, itemsize(dtype));
  const Layout* const operand = &array.layout();
  return packed_layout(shape, itemsize(dtype), agreed_order({&operand, 1}));
}

Value compute_fold(const Op& reduction, DType dtype, Layout layout, Value input, AxisMask axes) {
  const int64_t size = input.layout.size();
  if (size == 0) return {allocate_node(0, input.node->device()), std::move(layout), dtype};
  const int64_t count = element_count(input.shape(), axes);
  const bool runs_now = size <= small_size && is_readable(input);
  if (count == 1 || (count <= max_unrolled && !runs_now && reduction.types != TypeRule::index)) {
    return unrolled(reduction, layout, input, axes);
  }
  if (runs_now && !Profile::is_active()) {
    Value result{Node::allocated(layout.size() * itemsize(dtype)), layout, dtype};
    if (fold_at_once(reduction, input, axes, result)) return result;
  }
  Value result = defer(reduction, dtype, std::move(layout), {&input, 1}, axes);
  if (runs_now) evaluate(result.node);
  return result;
}

}  // namespace plait

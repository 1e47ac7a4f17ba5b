#include "transform/rules.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/functions/scan.h"
#include "array/indexing/selection.h"
#include "array/routine.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "ops/derivative.h"
#include "transform/derivatives.h"
#include "transform/partials.h"

namespace plait {
namespace {

using Change = std::optional<Array>;
using Changes = std::span<const Change>;

/// Both directions of one opaque operation's derivative.
struct OpaqueRule {
  std::string_view name;
  Array (*backward)(Trace& step, int input, const Array& cotangent);
  Array (*forward)(Trace& step, Changes tangents);
};

int axis_of(const Trace& step) { return std::countr_zero(step.axes); }
Array kept(const Trace& step, int input) { return step.inputs[input].value(); }

Array or_zeros(const Change& change, const Edge& edge) {
  return change ? *change : zeros(edge.layout.shape, edge.dtype);
}

Change add(const Change& a, const Change& b) {
  if (!a || !b) return a ? a : b;
  return apply<"add">({*a, *b});
}

/// `left @ right`, summed over the batch axes that `wanted` repeats along. They join the product's
/// own sum, so that a weight's gradient is one product and not one per example.
// NOLINTNEXTLINE(misc-no-recursion): once at most
Array product_like(const Array& left, const Array& right, const Layout& wanted) {
  const int rows = wanted.ndim() - 2;
  // A product that comes out in the wanted order needs no transposing afterwards.
  if (wanted.shape[rows] > 1 && wanted.shape[rows + 1] > 1 &&
      std::abs(wanted.strides[rows]) < std::abs(wanted.strides[rows + 1])) {
    Layout swapped = wanted;
    std::swap(swapped.shape[rows], swapped.shape[rows + 1]);
    std::swap(swapped.strides[rows], swapped.strides[rows + 1]);
    return matrix_transpose(product_like(matrix_transpose(right), matrix_transpose(left), swapped));
  }
  Dims order;
  Dims summed;
  Dims batch;
  for (int axis = 0; axis < rows; ++axis) {
    const bool repeats = wanted.strides[axis] == 0;
    (repeats ? summed : order).push_back(axis);
    batch.push_back(repeats ? 1 : wanted.shape[axis]);
  }
  if (element_count(batch) * wanted.shape[rows] * wanted.shape[rows + 1] == wanted.size()) {
    return matmul(left, right);
  }
  order.push_back(rows);
  order.append(summed);
  order.push_back(rows + 1);
  const auto with_long_rows = [&](const Array& matrices) {
    Dims shape = batch;
    shape.append(Dims{matrices.shape()[rows], -1});
    return reshape(transpose(matrices, order), shape);
  };
  return matmul(with_long_rows(left), matrix_transpose(with_long_rows(matrix_transpose(right))));
}

Array matmul_backward(Trace& step, int input, const Array& cotangent) {
  const Array other = kept(step, 1 - input);
  Array adjoint = matrix_transpose(other);
  if (is_complex(other.dtype())) {
    adjoint =
        broadcast_to(conjugate(adjoint.view(without_repeats(adjoint.layout()))), adjoint.shape());
  }
  const Layout& wanted = step.inputs[input].layout;
  return input == 0 ? product_like(cotangent, adjoint, wanted)
                    : product_like(adjoint, cotangent, wanted);
}

Array matmul_forward(Trace& step, Changes tangents) {
  const auto& [left, right] = std::pair(tangents[0], tangents[1]);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): one of them has a tangent
  return *add(left ? Change(matmul(*left, kept(step, 1))) : std::nullopt,
              right ? Change(matmul(kept(step, 0), *right)) : std::nullopt);
}

Array gather_backward(Trace& step, int /*input*/, const Array& cotangent) {
  const Edge& source = step.inputs[0];
  return scatter_add(zeros(source.layout.shape, source.dtype), kept(step, 1), cotangent,
                     axis_of(step));
}

Array gather_forward(Trace& step, Changes tangents) {
  return gather(or_zeros(tangents[0], step.inputs[0]), kept(step, 1), axis_of(step));
}

/// Whether each value of a scatter is the last to go to its place, and so the one that stays.
Array stays(const Trace& step) {
  const int axis = axis_of(step);
  const Array places = kept(step, 1);
  Layout distinct = without_repeats(places.layout());
  distinct.shape[axis] = places.shape()[axis];
  Dims line(places.ndim(), 1);
  line[axis] = distinct.shape[axis];
  const Array turns = broadcast_to(reshape(positions(line[axis]), line), distinct.shape);
  Dims shape = distinct.shape;
  shape[axis] = step.layout.shape[axis];
  const Array where = places.view(std::move(distinct));
  const Array last_turn = scatter(zeros(shape, DType::int64), where, turns, axis);
  return apply<"equal">({gather(last_turn, where, axis), turns});
}

Array scatter_backward(Trace& step, int input, const Array& cotangent) {
  const Array places = kept(step, 1);
  if (input == 0)
    return scatter(cotangent, places, zeros(places.shape(), step.dtype), axis_of(step));
  return apply<"where">({stays(step), gather(cotangent, places, axis_of(step)), Number(0)});
}

Array scatter_add_backward(Trace& step, int input, const Array& cotangent) {
  return input == 0 ? cotangent : gather(cotangent, kept(step, 1), axis_of(step));
}

template <auto put>
Array scatter_forward(Trace& step, Changes tangents) {
  return put(or_zeros(tangents[0], step.inputs[0]), kept(step, 1),
             or_zeros(tangents[2], step.inputs[2]), axis_of(step));
}

Array cumsum_backward(Trace& step, int /*input*/, const Array& cotangent) {
  const Dims axis{axis_of(step)};
  return flip(cumsum(flip(cotangent, axis), axis_of(step)), axis);
}

Array cumsum_forward(Trace& step, Changes tangents) {
  return cumsum(or_zeros(tangents[0], step.inputs[0]), axis_of(step));
}

Array cumprod_backward(Trace& step, int /*input*/, const Array& cotangent) {
  const int axis = axis_of(step);
  const Array following = shifted(flip(conjugate(kept(step, 0)), Dims{axis}), axis, 0);
  const Array onward =
      flip(solve_recurrence(following, flip(cotangent, Dims{axis}), axis), Dims{axis});
  return apply<"chain">({onward, shifted(conjugate(result_of(step)), axis, 1)});
}

Array cumprod_forward(Trace& step, Changes tangents) {
  const int axis = axis_of(step);
  const Array tangent = or_zeros(tangents[0], step.inputs[0]);
  return solve_recurrence(kept(step, 0),
                          apply<"chain">({tangent, shifted(result_of(step), axis, 1)}), axis);
}

// A derivative is moved to the device of its array when it is stored.
Array transfer_backward(Trace& /*step*/, int /*input*/, const Array& cotangent) {
  return cotangent;
}
Array transfer_forward(Trace& step, Changes tangents) {
  return or_zeros(tangents[0], step.inputs[0]);
}

constexpr std::array opaque_rules{
    OpaqueRule{"matmul", matmul_backward, matmul_forward},
    OpaqueRule{"gather", gather_backward, gather_forward},
    OpaqueRule{"scatter", scatter_backward, scatter_forward<scatter>},
    OpaqueRule{"scatter_add", scatter_add_backward, scatter_forward<scatter_add>},
    OpaqueRule{"cumsum", cumsum_backward, cumsum_forward},
    OpaqueRule{"cumprod", cumprod_backward, cumprod_forward},
    OpaqueRule{"transfer", transfer_backward, transfer_forward},
};

const OpaqueRule& rule_of(const Op& operation) {
  const auto* found = std::ranges::find(opaque_rules, operation.name, &OpaqueRule::name);
  if (found == opaque_rules.end())
    throw TypeError("there is no derivative rule for ", operation.name);
  return *found;
}

const Routine* routine_of(const Trace& step) {
  return dynamic_cast<const Routine*>(cpu::Routine::of(*step.op));
}

Routine::Call call_of(Trace& step) {
  Arrays inputs;
  for (const Edge& input : step.inputs) inputs.push_back(input.value());
  return {std::move(inputs), result_of(step), step.axes};
}

Change routine_backward(const Routine& routine, Trace& step, int input, const Array& cotangent) {
  const Routine::Call call = call_of(step);
  if (Change direct = routine.cotangent(call, input, cotangent)) return direct;

  // A tangent rule is linear, so its own pull-back is the same everywhere.
  const Linearization transposed(
      [&](const Arrays& tangent) -> Arrays {
        std::vector<Change> tangents(call.inputs.size());
        tangents[input] = tangent[0];
        const Change moved = routine.tangent(call, tangents);
        return {moved ? broadcast_to(*moved, step.layout.shape)
                      : zeros(step.layout.shape, step.dtype)};
      },
      {zeros(call.inputs[input].shape(), call.inputs[input].dtype())});
  return transposed.pull_back({cotangent})[0];
}

bool conjugates(const Op& operation) {
  const Derivative* const derivative = derivative_of(operation);
  return derivative != nullptr && derivative->conjugates;
}

}  // namespace

Change input_cotangent(Trace& step, int input, const Array& cotangent) {
  if (const Routine* routine = routine_of(step))
    return routine_backward(*routine, step, input, cotangent);
  if (step.op->family == Family::opaque) return rule_of(*step.op).backward(step, input, cotangent);
  const Array spread =
      cotangent.view(broadcast_layout(cotangent.layout(), step.inputs[input].layout.shape));
  return chain(conjugates(*step.op) ? conjugate(spread) : spread, conjugate(partial(step, input)));
}

Change result_tangent(Trace& step, Changes tangents) {
  if (const Routine* routine = routine_of(step)) return routine->tangent(call_of(step), tangents);
  if (step.op->family == Family::opaque) return rule_of(*step.op).forward(step, tangents);
  Change total;
  for (int input = 0; input < std::ssize(tangents); ++input) {
    if (const Change& tangent = tangents[input])
      total = add(total, chain(*tangent, partial(step, input)));
  }
  if (!total) return std::nullopt;
  if (step.op->family == Family::reduction) return sum_along(*total, step.axes);
  return conjugates(*step.op) ? conjugate(*total) : total;
}

}  // namespace plait

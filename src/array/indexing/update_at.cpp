#include "array/indexing/update_at.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "array/elementwise.h"
#include "array/functions/combiner.h"
#include "array/indexing/advanced_indexing.h"
#include "array/indexing/selection.h"
#include "array/routine.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "backend/cpu/combining.h"
#include "base/error.h"
#include "ops/typing.h"

namespace plait {
namespace {

using Selectors = std::span<const Selector>;

bool picks_an_operand(const Op& op) { return is_among(op, {"maximum", "minimum", "fmax", "fmin"}); }

/// As "scatter_add", for any operation. It has a derivative only if that picks an operand.
class ScatterWith final : public Routine {
 public:
  explicit ScatterWith(const Op& op) : Routine("scatter_with", 3), op_(op) {
    updates_first_input = true;
  }

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override {
    cpu::scatter_with(op_, result, inputs[0], inputs[1], inputs[2], std::countr_zero(axes));
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    const int64_t copied = result.base == inputs[0].base ? 0 : result.layout.size();
    return combining_microseconds(op_, copied + inputs[2].layout.size());
  }

  /// Ties share equally, as they do in `max`.
  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    if (!picks_an_operand(op_)) return Routine::tangent(call, tangents);
    const int axis = std::countr_zero(call.axes);
    const Array& places = call.inputs[1];
    const Array stays = weights(call.inputs[0], call.result);
    const Array wins = weights(call.inputs[2], gather(call.result, places, axis));
    const auto share = [](const Change& change, const Array& weight) {
      return apply<"chain">({weight, change ? Operand(*change) : Operand(Number(0))});
    };
    const Array total =
        scatter_add(share(tangents[0], stays), places, share(tangents[2], wins), axis);
    return apply<"divide">({total, scatter_add(stays, places, wins, axis)});
  }

 private:
  static Array weights(const Array& candidates, const Array& winners) {
    const Array are_nan =
        apply<"logical_and">({apply<"isnan">({candidates}), apply<"isnan">({winners})});
    return astype(apply<"logical_or">({apply<"equal">({candidates, winners}), are_nan}),
                  candidates.dtype());
  }

  const Op& op_;
};

/// Whether the values may take the target's type before the operation, and not the results after.
/// Only for a sum of floats does that change a result, by rounding twice.
bool can_cast_first(const Op& op, DType values, DType target) {
  const Signature signature = resolve(op, std::array<OperandType, 2>{{{target}, {values}}});
  if (signature.inputs[0] == target && signature.result == target) return true;
  const bool is_sum = is_among(op, {"add", "subtract"});
  if (is_integer(values) && is_integer(target)) {
    return is_sum || is_among(op, {"multiply", "bitwise_and", "bitwise_or", "bitwise_xor"});
  }
  return is_inexact(target) && can_cast(values, target, Casting::same_kind) &&
         (is_sum || picks_an_operand(op));
}

/// Turns that can be taken together, since no two go to one place.
struct Round {
  std::vector<int64_t> turns;
  std::vector<int64_t> places;
};

std::vector<Round> into_rounds(const Array& places, int64_t place_count) {
  const Array known = copy(concrete(places, "ufunc.at", Reading::decision), Order::c);
  const auto* const first = reinterpret_cast<const int64_t*>(known.data());
  std::vector<size_t> visits(place_count);
  std::vector<Round> rounds;
  for (int64_t turn = 0; turn < known.size(); ++turn) {
    const size_t visit = visits[first[turn]]++;
    Round& round = visit < rounds.size() ? rounds[visit] : rounds.emplace_back();
    round.turns.push_back(turn);
    round.places.push_back(first[turn]);
  }
  return rounds;
}

/// Serves any operation and types, with derivatives, at the cost of a copy of the array.
void update_in_rounds(const Op& op, const Array& array, Selectors selectors, const Array* values) {
  const Array places = index(reshape(positions(array.size()), array.shape()), selectors);
  const Array flat = flatten(array);
  std::optional<Array> operands;
  if (values != nullptr) operands = ravel(broadcast_to(*values, places.shape()));
  for (const Round& round : into_rounds(places, array.size())) {
    const std::array<Selector, 1> key{positions_from(round.places)};
    const Array old = index(flat, key);
    assign_index(flat, key,
                 operands
                     ? plait::apply(op, {old, gather(*operands, positions_from(round.turns), 0)})
                     : plait::apply(op, {old}));
  }
  assign(array, reshape(flat, array.shape()));
}

}  // namespace

void update_at(const Op& op, const Array& array, Selectors selectors, const Array* values) {
  check_writable(array);
  const DType dtype = array.dtype();
  if (values == nullptr || !can_cast_first(op, values->dtype(), dtype)) {
    return update_in_rounds(op, array, selectors, values);
  }
  if (op.name == "add") return add_at(array, selectors, *values);
  const Combiner combiner = Combiner::of(op, dtype, dtype);
  const Array operands = as_type(*values, combiner.dtype);
  if (op.name == "subtract") return add_at(array, selectors, apply<"negative">({operands}));
  if (!picks_an_operand(op) && (is_differentiated(array) || is_differentiated(operands))) {
    return update_in_rounds(op, array, selectors, values);
  }
  combiner.check_operands(operands);
  scatter_at(routine_for<ScatterWith>(combiner.op), array, selectors, operands);
}

Array positions_from(std::span<const int64_t> places) {
  Array result = Array::allocated(c_layout({std::ssize(places)}, sizeof(int64_t)), DType::int64);
  std::ranges::copy(places, reinterpret_cast<int64_t*>(result.data()));
  return result;
}

}  // namespace plait

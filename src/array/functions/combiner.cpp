#include "array/functions/combiner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/formulas.h"
#include "array/functions/scan.h"
#include "array/indexing/update_at.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "array/views.h"
#include "array/write.h"
#include "backend/cpu/combining.h"
#include "base/error.h"
#include "ops/typing.h"

namespace plait {
namespace {

constexpr double no_identity = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Reorderable {
  std::string_view name;
  double identity;
  std::string_view on_bools = {};
};

constexpr auto reorderables = std::to_array<Reorderable>({
    {"add", 0},
    {"multiply", 1},
    {"maximum", no_identity, "logical_or"},
    {"minimum", no_identity, "logical_and"},
    {"fmax", no_identity, "logical_or"},
    {"fmin", no_identity, "logical_and"},
    {"logical_and", 1},
    {"logical_or", 0},
    {"logical_xor", 0},
    {"bitwise_and", -1, "logical_and"},
    {"bitwise_or", 0, "logical_or"},
    {"bitwise_xor", 0, "logical_xor"},
    {"gcd", 0},
    {"hypot", 0},
    {"logaddexp", -infinity},
    {"logaddexp2", -infinity},
});

const Reorderable* find_reorderable(const Op& op) {
  const auto* found = std::ranges::find(reorderables, op.name, &Reorderable::name);
  return found != reorderables.end() ? found : nullptr;
}

/// Minus one stands for all bits set.
Number identity_in(double identity, DType dtype) {
  if (identity >= 0 || kind_of(dtype) != Kind::unsigned_integer) return identity;
  return std::numeric_limits<uint64_t>::max() >> (64 - 8 * itemsize(dtype));
}

DType natural_type(const Op& combine, DType given, const Array* out) {
  if (out != nullptr) return promote(given, out->dtype());
  const bool grows = &combine == &op<"add">() || &combine == &op<"multiply">();
  if (!grows || given >= DType::int64) return given;
  return kind_of(given) == Kind::unsigned_integer ? DType::uint64 : DType::int64;
}

class Accumulation final : public Routine {
 public:
  explicit Accumulation(const Op& op) : Routine("accumulate", 1), op_(op) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override {
    cpu::accumulate(op_, result, inputs[0], std::countr_zero(axes));
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements>) const override {
    return combining_microseconds(op_, result.layout.size());
  }

  /// Each result moves with the one before it and with its own term, by the operation's partials.
  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const int axis = std::countr_zero(call.axes);
    const int64_t length = call.result.shape()[axis];
    const Change& moved = tangents[0];
    if (!moved || length < 2) return moved;
    const auto later = [&](const Array& array) { return slice(array, axis, 1, length); };
    const auto leaf = [&](const Formula& formula) {
      if (formula.kind == Formula::Kind::result) return later(call.result);
      return formula.input == 0 ? slice(call.result, axis, 0, length - 1) : later(call.inputs[0]);
    };
    const auto partial = [&](int input, const Number& first) {
      const Derivative* const derivative = derivative_of(op_, is_complex(call.result.dtype()));
      Array factors = full_like(call.result, first);
      assign(later(factors), as_operand(value_of(*derivative->partials[input], leaf)));
      return factors;
    };
    return solve_recurrence(partial(0, 0), apply<"chain">({*moved, partial(1, 1)}), axis);
  }

 private:
  const Op& op_;
};

/// It is never traced, so it needs no batch axes and no derivatives.
class RunFolding final : public Routine {
 public:
  explicit RunFolding(const Op& op) : Routine("fold_runs", 2), op_(op) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override {
    cpu::fold_runs(op_, result, inputs[0], inputs[1], std::countr_zero(axes), is_reorderable(op_));
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    return combining_microseconds(op_, result.layout.size() + inputs[0].layout.size());
  }

 private:
  const Op& op_;
};

Layout layout_for(const Array& array, const Dims& shape) {
  const std::array<const Layout*, 1> like{&array.layout()};
  return packed_layout(shape, itemsize(array.dtype()), agreed_order(like));
}

/// Whether an axis is long, and its elements are long rows of adjacent ones.
bool has_many_long_rows(const Array& array, int axis) {
  const int last = array.ndim() - 1;
  return axis != last && array.strides()[last] == itemsize(array.dtype()) &&
         std::min(array.shape()[axis], array.shape()[last]) >= cpu::shortest_vector_run;
}

/// Runs that cover an axis: enough for threads to share, and few for the halving that follows.
Array bands_of(int64_t extent) {
  constexpr int64_t count = 8;
  std::array<int64_t, 2 * count> runs;
  for (int64_t band = 0; band < count; ++band) {
    runs[2 * band] = extent * band / count;
    runs[2 * band + 1] = extent * (band + 1) / count - runs[2 * band];
  }
  return reshape(positions_from(runs), {count, 2});
}

}  // namespace

Combiner Combiner::of(const Op& op, DType given, std::optional<DType> requested, const Array* out) {
  const OperandType type{requested.value_or(natural_type(op, given, out))};
  const Signature signature = resolve(op, std::array{type, type}, requested);
  const DType dtype = signature.result;
  if (signature.inputs[0] != dtype) {
    throw TypeError(op.name, " gives ", dtype, " for ", signature.inputs[0],
                    ", and so can't take its own results");
  }
  const Reorderable* const known = find_reorderable(op);
  const bool is_replaced = dtype == DType::boolean && known != nullptr && !known->on_bools.empty();
  const bool has_identity = known != nullptr && !std::isnan(known->identity);
  return {is_replaced ? op_named(known->on_bools) : *signature.op, dtype,
          has_identity ? std::optional(identity_in(known->identity, dtype)) : std::nullopt};
}

void Combiner::check_operands(const Array& values) const {
  if (&op == &plait::op<"power">() && is_integer(dtype)) apply<"power">({Number(1), values});
}

Array Combiner::fold_pairwise(const Array& array, AxisMask axes) const {
  Array rest = array;
  // Halving stores its steps, so an operation that no order changes takes long rows in one pass.
  const bool is_exact = !is_inexact(dtype) || is_among(op, {"fmax", "fmin"});
  for (int axis = 0; axis < array.ndim() && is_exact && !array.is_traced(); ++axis) {
    const std::array<int64_t, 2> whole{0, array.shape()[axis]};
    if (has_axis(axes, axis) && array.strides()[axis] == itemsize(dtype) &&
        whole[1] >= cpu::shortest_vector_run) {
      rest = fold_runs(rest, reshape(positions_from(whole), {1, 2}), axis);
    }
  }
  for (int axis = 0; axis < array.ndim() && is_exact && !array.is_traced(); ++axis) {
    if (has_axis(axes, axis) && has_many_long_rows(rest, axis)) {
      rest = fold_runs(rest, bands_of(rest.shape()[axis]), axis);
    }
  }
  for (const int64_t index : stride_order(array.layout())) {
    const auto axis = static_cast<int>(index);
    if (!has_axis(axes, axis)) continue;
    std::optional<Array> odd_ones;
    for (int64_t length = rest.shape()[axis]; length > 1; length /= 2) {
      if (length % 2 != 0) {
        const Array last = slice(rest, axis, length - 1, length);
        odd_ones = odd_ones ? plait::apply(op, {last, *odd_ones}) : last;
      }
      const int64_t half = length / 2;
      rest = plait::apply(op, {slice(rest, axis, 0, half), slice(rest, axis, half, 2 * half)});
    }
    if (odd_ones) rest = plait::apply(op, {rest, *odd_ones});
  }
  return &rest.storage() == &array.storage() ? copy(rest) : rest;
}

Array Combiner::fold_runs(const Array& array, const Array& runs, int axis) const {
  Dims shape = array.shape();
  shape[axis] = runs.shape()[0];
  return primitive(routine_for<RunFolding>(op), {array, runs}, dtype, layout_for(array, shape),
                   axis_bit(axis));
}

Array Combiner::scan(const Array& array, int axis) const {
  const Array terms = as_type(array, dtype);
  if (&op == &plait::op<"add">()) return cumsum(terms, axis);
  if (&op == &plait::op<"multiply">()) return cumprod(terms, axis);
  if (terms.size() > 0) check_operands(slice(terms, axis, 1, terms.shape()[axis]));
  Layout layout = layout_for(terms, terms.shape());
  return primitive(routine_for<Accumulation>(op), {terms}, dtype, std::move(layout),
                   axis_bit(axis));
}

bool is_reorderable(const Op& op) { return find_reorderable(op) != nullptr; }

double combining_microseconds(const Op& op, int64_t steps) {
  constexpr double microseconds_per_addition = 2e-3;
  return static_cast<double>(steps) * static_cast<int>(op.cost) * microseconds_per_addition;
}

}  // namespace plait

#include "array/functions/float_errors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "array/evaluation/evaluate.h"
#include "array/placement.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "ops/typing.h"

namespace plait {
namespace {

using namespace float_error;
using Operands = std::span<const Operand>;

bool can_judge(Operands operands, const Array* extra = nullptr) {
  const auto varies = [](Operand x) { return x.is_array() && is_abstract(x.array()); };
  return std::ranges::none_of(operands, varies) && (extra == nullptr || !is_abstract(*extra));
}

/// Computed, and hidden from any derivative that is being taken.
Array known(const Array& array) {
  Array result = untraced(array, "errstate", Reading::decision);
  evaluate({&result, 1});
  return result;
}

Array known(Operand operand, DType dtype) {
  if (!operand.is_array()) return operand.number().to_array(dtype);
  return as_type(known(operand.array()), dtype);
}

Array operator&(const Array& a, const Array& b) { return apply<"logical_and">({a, b}); }
Array operator|(const Array& a, const Array& b) { return apply<"logical_or">({a, b}); }
Array operator~(const Array& a) { return apply<"logical_not">({a}); }
Array is_nan(const Array& x) { return apply<"isnan">({x}); }
Array is_infinite(const Array& x) { return apply<"isinf">({x}); }
Array is_finite(const Array& x) { return apply<"isfinite">({x}); }
Array is_zero(const Array& x) { return apply<"equal">({x, Number(0)}); }

bool anywhere(const Array& condition) {
  return *to_device(any(condition), nullptr).data() != std::byte{0};
}

Array is_tiny(const Array& x) {
  const DType real = real_dtype(x.dtype());
  const double smallest_normal = real == DType::float16   ? 0x1p-14
                                 : real == DType::float32 ? std::numeric_limits<float>::min()
                                                          : std::numeric_limits<double>::min();
  return apply<"less">({apply<"absolute">({x}), Number(smallest_normal)});
}

/// Lifts a tiny number to where all its bits, and those that rounding took, have room.
Array magnified(const Array& x) {
  return apply<"multiply">({x, Number(0x1p64).to_array(DType::float64)});
}

/// One element-wise operation that has run.
class Inquiry {
 public:
  Inquiry(const Op& op, std::vector<Array> inputs, Array result, const Array* where)
      : op_(op), inputs_(std::move(inputs)), result_(std::move(result)) {
    if (where != nullptr) where_ = known(*where);
  }

  FloatErrors of_integers() const {
    if (is_among(op_, {"reciprocal"})) return flag(divide, is_zero(inputs_[0]));
    FloatErrors errors = flag(divide, is_zero(inputs_[1]));
    const DType dtype = inputs_[0].dtype();
    if (op_.name == "floor_divide" && kind_of(dtype) == Kind::signed_integer) {
      const Number least(std::numeric_limits<int64_t>::min() >> (64 - 8 * itemsize(dtype)));
      errors |= flag(
          over, apply<"equal">({inputs_[0], least}) & apply<"equal">({inputs_[1], Number(-1)}));
    }
    return errors;
  }

  FloatErrors of_large_results() const {
    if (!holds(~is_finite(result_))) return 0;
    const Array blew_up = is_infinite(result_) & all_inputs(is_finite);
    const Array pole = at_pole();
    const Array had_no_nan = all_inputs([](const Array& x) { return ~is_nan(x); });
    return flag(divide, blew_up & pole) | flag(over, blew_up & ~pole) |
           flag(invalid, is_nan(result_) & had_no_nan);
  }

  /// A result underflows if it is tiny and not exact.
  FloatErrors of_small_results() const {
    const bool can_shrink =
        is_among(op_, {"multiply", "square", "divide", "reciprocal", "binary_scale", "exp", "exp2",
                       "power", "float_power", "deg2rad", "arctan2", "nextafter"});
    if (!can_shrink || !holds(is_tiny(result_))) return 0;
    const Array is_usual = all_inputs([](const Array& x) { return is_finite(x) & ~is_zero(x); });
    return flag(under, is_tiny(result_) & is_usual & (is_zero(result_) | is_rounded()));
  }

 private:
  bool holds(const Array& condition) const {
    return anywhere(where_ ? condition & *where_ : condition);
  }

  FloatErrors flag(FloatErrors error, const Array& condition) const {
    return holds(condition) ? error : 0;
  }

  Array all_inputs(Array (*test)(const Array&)) const {
    return inputs_.size() == 1 ? test(inputs_[0]) : test(inputs_[0]) & test(inputs_[1]);
  }

  /// Where an infinite result is exact.
  Array at_pole() const {
    if (is_among(op_, {"divide", "floor_divide"})) return is_zero(inputs_[1]);
    if (is_among(op_, {"reciprocal", "power", "float_power"})) return is_zero(inputs_[0]);
    const bool has_poles = is_among(op_, {"log", "log2", "log10", "log1p", "arctanh", "arctan"});
    return Number(has_poles).to_array(DType::boolean);
  }

  /// A product or a quotient is exact if it comes out the same at a larger scale.
  Array is_rounded() const {
    const auto differs = [&](const Op& op, const Array& first, const Array& second) {
      return apply<"not_equal">({plait::apply(op, {magnified(first), second}), magnified(result_)});
    };
    if (op_.name == "square") return differs(op<"multiply">(), inputs_[0], inputs_[0]);
    if (op_.name == "reciprocal") {
      return differs(op<"divide">(), Number(1).to_array(DType::float64), inputs_[0]);
    }
    if (is_among(op_, {"multiply", "divide", "binary_scale"})) {
      return differs(op_, inputs_[0], inputs_[1]);
    }
    return Number(true).to_array(DType::boolean);
  }

  const Op& op_;
  std::vector<Array> inputs_;
  Array result_;
  std::optional<Array> where_;
};

/// NumPy takes a float to a narrow integer by way of an int32.
FloatErrors errors_in_truncation(const Array& source, DType target) {
  const int bits = 8 * static_cast<int>(std::max<int64_t>(itemsize(target), sizeof(int32_t)));
  const double low = -std::ldexp(1.0, bits - 1);
  const bool has_no_sign = target == DType::uint32 || target == DType::uint64;
  const Array whole = apply<"trunc">({astype(source, DType::float64)});
  const Array fits = apply<"greater_equal">({whole, Number(low)}) &
                     apply<"less">({whole, Number(has_no_sign ? -2 * low : -low)});
  return anywhere(~fits) ? invalid : 0;
}

}  // namespace

FloatErrors errors_in_apply(const Op& op, Operands operands, const ApplyOptions& options,
                            const Array& result, FloatErrors wanted) {
  if (!can_judge(operands, &result) || !can_judge({}, options.where)) return 0;
  std::array<OperandType, max_arity> types;
  std::ranges::transform(operands, types.begin(), &Operand::type);
  const Signature signature = resolve(op, {types.data(), operands.size()}, options.dtype);
  const bool divides_integers = is_integer(signature.result) &&
                                is_among(op, {"floor_divide", "remainder", "fmod", "reciprocal"});
  if (!divides_integers && !(is_inexact(signature.result) && is_inexact(result.dtype()))) return 0;

  Array computed = known(result);
  std::vector<Array> inputs;
  for (const Operand operand : operands) inputs.push_back(known(operand, signature.inputs[0]));
  const Inquiry inquiry(op, std::move(inputs), std::move(computed), options.where);
  if (divides_integers) return inquiry.of_integers();
  return inquiry.of_large_results() | ((wanted & under) != 0 ? inquiry.of_small_results() : 0);
}

FloatErrors errors_in_scalar_arithmetic(const Op& op, Operands operands, const Array& result) {
  const DType dtype = result.dtype();
  if (!is_integer(dtype) || !can_judge(operands, &result)) return 0;
  const auto read = [&](Operand x) {
    return Number::load(to_device(known(x, dtype), nullptr).data(), dtype).integer();
  };
  const Number::Integer a = read(operands.front());
  const Number::Integer b = read(operands.back());
  Number::Integer exact = read(result);
  if (op.name == "add") exact = a + b;
  if (op.name == "subtract") exact = a - b;
  if (op.name == "negative" || (op.name == "absolute" && a < 0)) exact = -a;
  if (op.name == "multiply" && __builtin_mul_overflow(a, b, &exact)) return over;
  return exact != read(result) ? over : 0;
}

FloatErrors errors_in_cast(Operand source, DType target, FloatErrors wanted) {
  const DType given = source.type().dtype;
  const bool may_lose = is_inexact(target) || (is_integer(target) && is_inexact(given));
  if (!may_lose || can_cast(given, target) || !can_judge({&source, 1})) return 0;
  const Array before = known(source, source.is_array() ? given : promote(given, DType::float64));
  if (is_integer(target)) return errors_in_truncation(before, target);

  const Array exact = is_complex(target) ? before : apply<"real">({before});
  const Array after = astype(exact, target);
  const bool overflows = anywhere(is_infinite(after) & is_finite(exact));
  const bool underflows = (wanted & under) != 0 && source.is_array() &&
                          anywhere(is_tiny(after) & apply<"not_equal">({after, exact}));
  return (overflows ? over : 0) | (underflows ? under : 0);
}

FloatErrors errors_in_fold(const Op& op, Operands operands, const Array& result,
                           FloatErrors wanted) {
  if (!is_inexact(result.dtype()) || !can_judge(operands, &result)) return 0;
  const Array computed = known(result);
  const auto some_operand = [&](Array (*test)(const Array&)) {
    return std::ranges::any_of(operands, [&](Operand x) {
      return anywhere(test(x.is_array() ? known(x.array()) : known(x, DType::complex128)));
    });
  };
  FloatErrors errors = 0;
  if (anywhere(~is_finite(computed)) && !some_operand(is_nan)) {
    if (anywhere(is_nan(computed))) errors |= invalid;
    if (anywhere(is_infinite(computed)) && !some_operand(is_infinite)) {
      errors |= is_among(op, {"divide", "floor_divide"}) && some_operand(is_zero) ? divide : over;
    }
  }
  if ((wanted & under) != 0 && op.name == "multiply" && anywhere(is_tiny(computed)) &&
      !some_operand(is_tiny)) {
    errors |= under;
  }
  return errors;
}

}  // namespace plait

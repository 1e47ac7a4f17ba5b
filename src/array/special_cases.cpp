#include "array/special_cases.h"

#include <array>
#include <limits>

#include "array/placement.h"
#include "array/primitive.h"
#include "array/reduction.h"
#include "array/routine.h"
#include "array/views.h"
#include "backend/cpu/lines.h"
#include "base/error.h"

namespace plait {
namespace {

Number read_scalar(const Array& array) {
  return Number::load(to_device(array, nullptr).data(), array.dtype());
}

bool is_traced(Operand operand) { return operand.is_array() && operand.array().is_traced(); }

bool may_be_negative_power(Operand base, Operand exponent) {
  const auto is_empty = [](Operand x) { return x.is_array() && x.array().size() == 0; };
  return kind_of(exponent.type().dtype) == Kind::signed_integer && !is_empty(base) &&
         !is_empty(exponent);
}

void refuse_if_negative(const Number& exponent) {
  if (exponent.integer() >= 0) return;
  throw ValueError("integers to negative integer powers are not allowed, found exponent ",
                   exponent);
}

void check_exponent(Operand base, Operand exponent) {
  if (!may_be_negative_power(base, exponent) || is_traced(exponent)) return;
  refuse_if_negative(exponent.is_array() ? read_scalar(min(exponent.array())) : exponent.number());
}

/// Takes a line of one exponent, and gives false unless it raises.
class ExponentCheck final : public Routine {
 public:
  ExponentCheck() : Routine("check_exponent", 1, Errors::from_data) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask /*axes*/) const override {
    for (int64_t line = 0; line < result.layout.size(); ++line) {
      refuse_if_negative(Number::load(cpu::line_of(inputs[0], line).place, inputs[0].dtype));
      *cpu::line_of(result, line).place = std::byte{0};
    }
  }

  double microseconds(cpu::Elements result,
                      std::span<const cpu::Elements> /*inputs*/) const override {
    constexpr double microseconds_per_line = 0.02;
    return microseconds_per_line * static_cast<double>(result.layout.size());
  }
};

const Op* exact_power(std::complex<double> exponent, DType dtype) {
  if (exponent == 2.0) return &op<"square">();
  if (exponent == 1.0) return &op<"positive">();
  if (!is_inexact(dtype)) return nullptr;
  if (exponent == 0.5) return &op<"sqrt">();
  return exponent == -1.0 ? &op<"reciprocal">() : nullptr;
}

/// At -0.0 and at minus infinity a square root is not the power that C and the Array API define.
/// NumPy's scalars give that power, and so do two 0-d arrays here.
bool needs_true_power(Operand base, Operand exponent) {
  if (!base.is_array() || !exponent.is_array()) return false;
  const Array& array = base.array();
  if (array.ndim() > 0 || array.is_traced() || !is_floating(array.dtype())) return false;
  const double value = read_scalar(array).real();
  return value == 0 || value == -std::numeric_limits<double>::infinity();
}

/// -1, 0 or 1, as `a` is below, equal to or above `b`.
int order_of(const Number& a, const Number& b) {
  if (a.integer() != b.integer()) return a.integer() < b.integer() ? -1 : 1;
  if (a.real() != b.real()) return a.real() < b.real() ? -1 : 1;
  if (a.fits(DType::int64) || a.fits(DType::uint64)) return 0;
  throw OverflowError("Python integers near ", a, " are too large to compare");
}

}  // namespace

std::optional<Array> special_power(const Signature& signature, std::span<const Operand> operands,
                                   const ApplyOptions& options) {
  const Operand exponent = operands[1];
  if (is_integer(signature.result)) {
    // An exponent that doesn't fit is an OverflowError, which comes later.
    if (!exponent.is_array() && !exponent.number().fits(signature.result)) return std::nullopt;
    check_exponent(operands[0], exponent);
  }
  if (exponent.is_array() && (exponent.array().ndim() > 0 || exponent.array().is_traced())) {
    return std::nullopt;
  }
  const Number value = exponent.is_array() ? read_scalar(exponent.array()) : exponent.number();
  const Op* const exact = exact_power(value.complex(), signature.result);
  if (exact == nullptr) return std::nullopt;
  if (exact == &op<"sqrt">() && needs_true_power(operands[0], exponent)) return std::nullopt;
  ApplyOptions in_same_type = options;
  in_same_type.dtype = signature.result;
  return apply(*exact, operands.first(1), in_same_type);
}

std::optional<Array> guarded_exponent(const Signature& signature,
                                      std::span<const Operand> operands) {
  const Operand exponent = operands[1];
  if (!is_traced(exponent) || !is_integer(signature.result) ||
      !may_be_negative_power(operands[0], exponent)) {
    return std::nullopt;
  }
  static const ExponentCheck check;
  const Array zero = primitive(check, {to_device(reshape(min(exponent.array()), {1}), nullptr)},
                               DType::boolean, c_layout({1}, 1));
  return apply<"add">({exponent, reshape(zero, {})});
}

std::optional<Array> special_comparison(const Signature& signature,
                                        std::span<const Operand> operands,
                                        const ApplyOptions& options) {
  if (!is_integer(operands[0].type().dtype) || !is_integer(operands[1].type().dtype)) {
    return std::nullopt;
  }
  const Op& compare = *signature.op;
  const DType common = signature.inputs[0];
  std::array<Operand, 2> pair{operands[0], operands[1]};
  if (is_integer(common)) {
    if (!pair[0].is_array() && !pair[1].is_array() && !pair[0].number().fits(DType::int64)) {
      const Number order(order_of(pair[0].number(), pair[1].number()));
      return plait::apply(compare, {order, Number(0)}, options);
    }
    for (Operand& operand : pair) {
      if (operand.is_array() || operand.number().fits(common)) continue;
      // It is beyond every value that the other can have, as an infinity is.
      const Number beyond(operand.number().real() * std::numeric_limits<double>::infinity());
      operand = beyond;
      return plait::apply(compare, {pair[0], pair[1]}, options);
    }
    return std::nullopt;
  }
  // One is uint64 and the other signed. Where that is negative, its sign alone decides.
  const int side = operands[0].type().dtype == DType::uint64 ? 1 : 0;
  const Array& signed_array = operands[side].array();
  const Array as_unsigned = astype(signed_array, DType::uint64);
  pair[side] = as_unsigned;
  const Array if_negative = plait::apply(compare, {Number(side == 0 ? -1 : 1), Number(0)});
  const Array result = apply<"where">({apply<"less">({signed_array, Number(0)}), if_negative,
                                       plait::apply(compare, {pair[0], pair[1]})});
  return apply<"logical_or">({result, Number(false)}, options);
}

}  // namespace plait

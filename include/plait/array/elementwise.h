/// The element-wise functions, and the operators that spell them.
#pragma once

#include <plait/array/array.h>

#define PLAIT_UNARY(name) \
  inline Array name(const Operand& x) { return detail::call<"op." #name>(x); }

#define PLAIT_BINARY(name) \
  inline Array name(const Operand& x, const Operand& y) { return detail::call<"op." #name>(x, y); }

#define PLAIT_OPERATOR(symbol, name) \
  inline Array operator symbol(const Operand& x, const Operand& y) { return name(x, y); }

/// As in NumPy, it writes in place, but rebinds a scalar. `x[i] += y` is `x[i] = (x[i] += y)`.
#define PLAIT_ASSIGNMENT(symbol, name)                                      \
  inline Array& operator symbol(Array& x, const Operand& y) {               \
    return x = detail::call<"array.update">(x, std::string_view(#name), y); \
  }                                                                         \
  inline void operator symbol(Array&& x, const Operand& y) { x symbol y; }  \
  inline void operator symbol(Indexed&& x, const Operand& y) { std::move(x) = (x symbol y); }

namespace plait::inline api {

inline Array where(const Operand& condition, const Operand& x, const Operand& y) {
  return detail::call<"op.where">(condition, x, y);
}
inline Array clip(const Operand& x, const Operand& min, const Operand& max) {
  return detail::call<"op.clip">(x, min, max);
}
inline Array round(const Array& x, int decimals = 0) {
  return detail::call<"op.round">(x, decimals);
}

inline Array operator-(const Array& x) { return detail::call<"op.negative">(x); }
inline Array operator+(const Array& x) { return detail::call<"op.positive">(x); }
inline Array operator~(const Array& x) { return detail::call<"op.invert">(x); }

// clang-format off
PLAIT_UNARY(negative) PLAIT_UNARY(positive) PLAIT_UNARY(abs) PLAIT_UNARY(absolute) PLAIT_UNARY(fabs)
PLAIT_UNARY(sign) PLAIT_UNARY(signbit) PLAIT_UNARY(reciprocal) PLAIT_UNARY(square) PLAIT_UNARY(sqrt)
PLAIT_UNARY(cbrt) PLAIT_UNARY(conj) PLAIT_UNARY(conjugate)
PLAIT_UNARY(floor) PLAIT_UNARY(ceil) PLAIT_UNARY(trunc) PLAIT_UNARY(rint) PLAIT_UNARY(spacing)
PLAIT_UNARY(exp) PLAIT_UNARY(exp2) PLAIT_UNARY(expm1) PLAIT_UNARY(log) PLAIT_UNARY(log2)
PLAIT_UNARY(log10) PLAIT_UNARY(log1p)
PLAIT_UNARY(sin) PLAIT_UNARY(cos) PLAIT_UNARY(tan) PLAIT_UNARY(arcsin) PLAIT_UNARY(arccos)
PLAIT_UNARY(arctan) PLAIT_UNARY(asin) PLAIT_UNARY(acos) PLAIT_UNARY(atan) PLAIT_UNARY(deg2rad)
PLAIT_UNARY(rad2deg)
PLAIT_UNARY(sinh) PLAIT_UNARY(cosh) PLAIT_UNARY(tanh) PLAIT_UNARY(arcsinh) PLAIT_UNARY(arccosh)
PLAIT_UNARY(arctanh) PLAIT_UNARY(asinh) PLAIT_UNARY(acosh) PLAIT_UNARY(atanh)
PLAIT_UNARY(erf) PLAIT_UNARY(erfc) PLAIT_UNARY(expit) PLAIT_UNARY(logit)
PLAIT_UNARY(isnan) PLAIT_UNARY(isinf) PLAIT_UNARY(isfinite) PLAIT_UNARY(logical_not)
PLAIT_UNARY(invert) PLAIT_UNARY(bitwise_invert) PLAIT_UNARY(bitwise_count)

PLAIT_BINARY(add) PLAIT_BINARY(subtract) PLAIT_BINARY(multiply) PLAIT_BINARY(divide)
PLAIT_BINARY(floor_divide) PLAIT_BINARY(remainder) PLAIT_BINARY(fmod) PLAIT_BINARY(power)
PLAIT_BINARY(pow) PLAIT_BINARY(float_power) PLAIT_BINARY(gcd) PLAIT_BINARY(lcm)
PLAIT_BINARY(maximum) PLAIT_BINARY(minimum) PLAIT_BINARY(fmax) PLAIT_BINARY(fmin)
PLAIT_BINARY(copysign) PLAIT_BINARY(nextafter) PLAIT_BINARY(heaviside) PLAIT_BINARY(hypot)
PLAIT_BINARY(arctan2) PLAIT_BINARY(atan2) PLAIT_BINARY(logaddexp) PLAIT_BINARY(logaddexp2)
PLAIT_BINARY(equal) PLAIT_BINARY(not_equal) PLAIT_BINARY(less) PLAIT_BINARY(less_equal)
PLAIT_BINARY(greater) PLAIT_BINARY(greater_equal) PLAIT_BINARY(logical_and) PLAIT_BINARY(logical_or)
PLAIT_BINARY(logical_xor)
PLAIT_BINARY(bitwise_and) PLAIT_BINARY(bitwise_or) PLAIT_BINARY(bitwise_xor)
PLAIT_BINARY(left_shift) PLAIT_BINARY(right_shift) PLAIT_BINARY(bitwise_left_shift)
PLAIT_BINARY(bitwise_right_shift)

PLAIT_OPERATOR(+, add)           PLAIT_ASSIGNMENT(+=, add)
PLAIT_OPERATOR(-, subtract)      PLAIT_ASSIGNMENT(-=, subtract)
PLAIT_OPERATOR(*, multiply)      PLAIT_ASSIGNMENT(*=, multiply)
PLAIT_OPERATOR(/, divide)        PLAIT_ASSIGNMENT(/=, divide)
PLAIT_OPERATOR(%, remainder)     PLAIT_ASSIGNMENT(%=, remainder)
PLAIT_OPERATOR(&, bitwise_and)   PLAIT_ASSIGNMENT(&=, bitwise_and)
PLAIT_OPERATOR(|, bitwise_or)    PLAIT_ASSIGNMENT(|=, bitwise_or)
PLAIT_OPERATOR(^, bitwise_xor)   PLAIT_ASSIGNMENT(^=, bitwise_xor)
PLAIT_OPERATOR(<<, left_shift)   PLAIT_ASSIGNMENT(<<=, left_shift)
PLAIT_OPERATOR(>>, right_shift)  PLAIT_ASSIGNMENT(>>=, right_shift)
PLAIT_OPERATOR(==, equal)        PLAIT_OPERATOR(!=, not_equal)
PLAIT_OPERATOR(<, less)          PLAIT_OPERATOR(<=, less_equal)
PLAIT_OPERATOR(>, greater)       PLAIT_OPERATOR(>=, greater_equal)

}  // namespace plait::inline api
// clang-format on

#undef PLAIT_UNARY
#undef PLAIT_BINARY
#undef PLAIT_OPERATOR
#undef PLAIT_ASSIGNMENT

/// Powers and roots.
#pragma once

#include <cmath>
#include <limits>

#include "ops/elementwise/definition.h"
#include "ops/math/power.h"

namespace plait::ops {

/// Raises by repeated squaring, which keeps small powers exact. The exponent is not zero.
template <class T>
std::complex<T> whole_power(std::complex<T> base, int exponent) {
  using V = simd::Vector<T, 2>;
  const Complex<V> one{V{1}, V{}};
  Complex<V> square{V{base.real()}, V{base.imag()}};
  int rest = std::abs(exponent);
  for (; rest % 2 == 0; rest /= 2) square = square * square;
  Complex<V> product = square;
  while ((rest /= 2) != 0) {
    square = square * square;
    if (rest % 2 != 0) product = product * square;
  }
  if (exponent < 0) product = one / product;
  return {product.real[0], product.imag[0]};
}

struct Sqrt : Elementwise<1> {
  static constexpr OpInfo info{.name = "sqrt",
                               .types = TypeRule::inexact,
                               .cost = Cost::division,
                               .doc = "The square root."};
  static constexpr bool hot = true;

  template <Floats V>
  static V apply(V x) {
    return simd::sqrt(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::sqrt(z);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) { return {0.5 / result}; }
};

struct Cbrt : Elementwise<1> {
  static constexpr OpInfo info{.name = "cbrt",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The cube root."};

  template <Floats V>
  static V apply(V x) {
    return simd::cbrt(x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) {
    return {(1.0 / 3) / (result * result)};
  }
};

struct Hypot : Elementwise<2> {
  static constexpr OpInfo info{.name = "hypot",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "sqrt(a**2 + b**2), without overflow."};

  template <Floats V>
  static V apply(V a, V b) {
    return simd::hypot(a, b);
  }

  /// Zero at the origin, like that of `absolute`.
  static Partials<2> partials(const Term& a, const Term& b, const Term& result) {
    const Term length = one_if_zero(result);
    return {a / length, b / length};
  }
};

struct Power : Elementwise<2> {
  static constexpr OpInfo info{.name = "power",
                               .alias = "pow",
                               .cost = Cost::transcendental,
                               .doc = "The first array to the power of the second."};
  static constexpr bool signless = true;

  template <Floats V>
  static V apply(V base, V exponent) {
    return simd::pow(base, exponent);
  }

  /// A negative exponent is read as unsigned: refusing it is up to the caller.
  template <Integers V>
  static V apply(V base, V exponent) {
    V product = simd::splat<V>(1);
    for (auto rest = Bits<V>(exponent); simd::any(rest != 0); rest >>= 1) {
      product = (rest & 1) != 0 ? product * base : product;
      base *= base;
    }
    return product;
  }

  template <OneComplex Z>
  static Z apply(Z base, Z exponent) {
    constexpr auto nan = std::numeric_limits<typename Z::value_type>::quiet_NaN();
    constexpr int multiplying_limit = 100;  // NumPy's.
    const auto count = exponent.real();
    if (exponent == Z()) return Z(1);
    if (base == Z()) return count > 0 ? Z() : Z(nan, nan);
    if (exponent == Z(std::trunc(count)) && std::abs(count) < multiplying_limit) {
      return whole_power(base, static_cast<int>(count));
    }
    return std::pow(base, exponent);
  }

  /// Both are zero at a base of zero, where the plain formulas would multiply zero by infinity.
  static Partials<2> partials(const Term& base, const Term& exponent, const Term& result) {
    return {call("chain", exponent, call("power", base, exponent - 1)),
            call("chain", result, call("log", one_if_zero(base)))};
  }
};

struct FloatPower : Elementwise<2> {
  static constexpr OpInfo info{.name = "float_power",
                               .cost = Cost::transcendental,
                               .doc = "As power, but in at least double precision."};

  template <Floats V>
    requires std::same_as<Element<V>, double>
  static V apply(V base, V exponent) {
    return Power::apply(base, exponent);
  }

  template <std::same_as<std::complex<double>> Z>
  static Z apply(Z base, Z exponent) {
    return Power::apply(base, exponent);
  }

  static Partials<2> partials(const Term& base, const Term& exponent, const Term& result) {
    return Power::partials(base, exponent, result);
  }
};

using PowerOps = List<Sqrt, Cbrt, Hypot, Power, FloatPower>;

}  // namespace plait::ops

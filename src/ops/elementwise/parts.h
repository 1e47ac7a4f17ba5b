/// The parts of a number: its size and sign, and its real and imaginary parts.
#pragma once

#include <limits>

#include "ops/elementwise/definition.h"
#include "ops/math/power.h"

namespace plait::ops {

struct Absolute : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "absolute", .alias = "abs", .doc = "The distance of each element from zero."};
  static constexpr bool hot = true;

  template <Bools V>
  static V apply(V x) {
    return x;
  }

  template <Integers V>
  static V apply(V x) {
    return x < 0 ? V(-Bits<V>(x)) : x;
  }

  template <Floats V>
  static V apply(V x) {
    return simd::abs(x);
  }

  template <Floats V>
  static V apply(Complex<V> z) {
    return simd::hypot(z.real, z.imag);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("sign", x)}; }

  static Partials<1> complex_partials(const Term& x, const Term& result) {
    return {call("conjugate", x) / one_if_zero(result)};
  }
};

struct Fabs : Elementwise<1> {
  static constexpr OpInfo info{.name = "fabs",
                               .types = TypeRule::inexact,
                               .doc = "The absolute value of each element, as a float."};

  template <Floats V>
  static V apply(V x) {
    return simd::abs(x);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("sign", x)}; }
};

struct Sign : Elementwise<1> {
  static constexpr OpInfo info{.name = "sign",
                               .types = TypeRule::numeric,
                               .doc = "Each element divided by its absolute value, or zero."};
  static constexpr bool holds_for_complex = false;

  template <Reals V>
  static V apply(V x) {
    const V one = simd::splat<V>(1);
    return x > 0 ? one : (x < 0 ? -one : (x == 0 ? V{} : x));
  }

  template <Floats V>
  static Complex<V> apply(Complex<V> z) {
    constexpr auto infinity = std::numeric_limits<Element<V>>::infinity();
    const auto real_infinite = simd::abs(z.real) == infinity;
    const auto imag_infinite = simd::abs(z.imag) == infinity;
    const V size = Absolute::apply(z);
    Complex<V> unit{z.real / size, z.imag / size};
    unit = simd::select(real_infinite & ~imag_infinite, Complex<V>{apply(z.real), V{}}, unit);
    unit = simd::select((size == infinity) & ~real_infinite, Complex<V>{V{}, apply(z.imag)}, unit);
    return simd::select(size == 0, Complex<V>{}, unit);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

struct Signbit : Elementwise<1> {
  static constexpr OpInfo info{.name = "signbit",
                               .types = TypeRule::compare,
                               .doc = "Whether the sign bit is set, as it is for -0.0."};

  template <Floats V>
  static TruthOf<V> apply(V x) {
    return {simd::Mask<V>(x) < 0};
  }
};

struct Copysign : Elementwise<2> {
  static constexpr OpInfo info{.name = "copysign",
                               .types = TypeRule::inexact,
                               .doc = "The size of the first with the sign of the second."};

  template <Floats V>
  static V apply(V a, V b) {
    return simd::copysign(a, b);
  }

  static Partials<2> partials(const Term& a, const Term& /*b*/, const Term& result) {
    return {call("sign", a) * call("sign", result), 0};
  }
};

struct Heaviside : Elementwise<2> {
  static constexpr OpInfo info{.name = "heaviside",
                               .types = TypeRule::inexact,
                               .doc = "0 below zero, 1 above it, and the second operand at zero."};

  template <Floats V>
  static V apply(V x, V at_zero) {
    return x == 0 ? at_zero : (x < 0 ? V{} : Sign::apply(x));
  }

  static Partials<2> partials(const Term& x, const Term& /*at_zero*/, const Term& /*result*/) {
    return {0, call("equal", x, 0)};
  }
};

struct Conjugate : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "conjugate", .alias = "conj", .doc = "Each element with its imaginary part negated."};
  static constexpr bool signless = true;
  static constexpr bool conjugates = true;

  template <Reals V>
  static V apply(V x) {
    return x;
  }

  template <Complexes Z>
  static Z apply(Z z) {
    return {z.real, -z.imag};
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {1}; }
};

struct Real : Elementwise<1> {
  static constexpr OpInfo info{.name = "real"};
  static constexpr bool signless = true;

  template <Values V>
  static V apply(V x) {
    return x;
  }

  template <Floats V>
  static V apply(Complex<V> z) {
    return z.real;
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {1}; }
};

struct Imag : Elementwise<1> {
  static constexpr OpInfo info{.name = "imag"};
  static constexpr bool signless = true;

  template <Values V>
  static V apply(V /*x*/) {
    return V{};
  }

  template <Floats V>
  static V apply(Complex<V> z) {
    return z.imag;
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) {
    return {Term(std::complex<double>(0, -1))};
  }
};

using PartOps = List<Absolute, Fabs, Sign, Signbit, Copysign, Heaviside, Conjugate, Real, Imag>;

}  // namespace plait::ops

/// Hyperbolic functions and their inverses.
#pragma once

#include "ops/elementwise/definition.h"
#include "ops/math/hyperbolic.h"

namespace plait::ops {

struct Sinh : Elementwise<1> {
  static constexpr OpInfo info{.name = "sinh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The hyperbolic sine."};

  template <Floats V>
  static V apply(V x) {
    return simd::sinh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::sinh(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("cosh", x)}; }
};

struct Cosh : Elementwise<1> {
  static constexpr OpInfo info{.name = "cosh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The hyperbolic cosine."};

  template <Floats V>
  static V apply(V x) {
    return simd::cosh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::cosh(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("sinh", x)}; }
};

struct Tanh : Elementwise<1> {
  static constexpr OpInfo info{.name = "tanh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The hyperbolic tangent."};

  template <Floats V>
  static V apply(V x) {
    return simd::tanh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    using T = typename Z::value_type;
    // The Array API fixes the sign of this zero, which in C follows that of sin(2 * z.imag()).
    if (std::isinf(z.real())) return {std::copysign(T{1}, z.real()), std::copysign(T{0}, z.imag())};
    return std::tanh(z);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) {
    return {1 - result * result};
  }
};

struct Arcsinh : Elementwise<1> {
  static constexpr OpInfo info{.name = "arcsinh",
                               .alias = "asinh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse hyperbolic sine."};

  template <Floats V>
  static V apply(V x) {
    return simd::asinh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::asinh(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {1 / call("hypot", x, 1)};
  }

  static Partials<1> complex_partials(const Term& x, const Term& /*result*/) {
    return {1 / call("sqrt", 1 + x * x)};
  }
};

struct Arccosh : Elementwise<1> {
  static constexpr OpInfo info{.name = "arccosh",
                               .alias = "acosh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse hyperbolic cosine."};

  template <Floats V>
  static V apply(V x) {
    return simd::acosh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::acosh(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {1 / (call("sqrt", x - 1) * call("sqrt", x + 1))};
  }
};

struct Arctanh : Elementwise<1> {
  static constexpr OpInfo info{.name = "arctanh",
                               .alias = "atanh",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse hyperbolic tangent."};

  template <Floats V>
  static V apply(V x) {
    return simd::atanh(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::atanh(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {1 / ((1 - x) * (1 + x))};
  }
};

using HyperbolicOps = List<Sinh, Cosh, Tanh, Arcsinh, Arccosh, Arctanh>;

}  // namespace plait::ops

/// Trigonometric functions and their inverses. Angles are in radians.
#pragma once

#include "ops/elementwise/definition.h"
#include "ops/math/inverse_trigonometric.h"
#include "ops/math/trigonometric.h"

namespace plait::ops {

struct Sin : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "sin", .types = TypeRule::inexact, .cost = Cost::transcendental, .doc = "The sine."};

  template <Floats V>
  static V apply(V x) {
    return simd::sin(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::sin(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("cos", x)}; }
};

struct Cos : Elementwise<1> {
  static constexpr OpInfo info{.name = "cos",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The cosine."};

  template <Floats V>
  static V apply(V x) {
    return simd::cos(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::cos(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {-call("sin", x)}; }
};

struct Tan : Elementwise<1> {
  static constexpr OpInfo info{.name = "tan",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The tangent."};

  template <Floats V>
  static V apply(V x) {
    return simd::tan(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::tan(z);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) {
    return {1 + result * result};
  }
};

struct Arcsin : Elementwise<1> {
  static constexpr OpInfo info{.name = "arcsin",
                               .alias = "asin",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse sine."};

  template <Floats V>
  static V apply(V x) {
    return simd::asin(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::asin(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {1 / call("sqrt", (1 - x) * (1 + x))};
  }
};

struct Arccos : Elementwise<1> {
  static constexpr OpInfo info{.name = "arccos",
                               .alias = "acos",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse cosine."};

  template <Floats V>
  static V apply(V x) {
    return simd::acos(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::acos(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {-1 / call("sqrt", (1 - x) * (1 + x))};
  }
};

struct Arctan : Elementwise<1> {
  static constexpr OpInfo info{.name = "arctan",
                               .alias = "atan",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The inverse tangent."};

  template <Floats V>
  static V apply(V x) {
    return simd::atan(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::atan(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {1 / (1 + x * x)}; }
};

struct Arctan2 : Elementwise<2> {
  static constexpr OpInfo info{.name = "arctan2",
                               .alias = "atan2",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The angle of the point (x, y), given y and then x."};

  template <Floats V>
  static V apply(V y, V x) {
    return simd::atan2(y, x);
  }

  static Partials<2> partials(const Term& y, const Term& x, const Term& /*result*/) {
    const Term radius = one_if_zero(call("hypot", y, x));
    return {x / radius / radius, -y / radius / radius};
  }
};

using TrigonometricOps = List<Sin, Cos, Tan, Arcsin, Arccos, Arctan, Arctan2>;

}  // namespace plait::ops

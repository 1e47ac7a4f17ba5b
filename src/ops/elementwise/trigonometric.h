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
};

using TrigonometricOps = List<Sin, Cos, Tan, Arcsin, Arccos, Arctan, Arctan2>;

}  // namespace plait::ops

/// Exponentials and logarithms.
#pragma once

#include <numbers>

#include "ops/elementwise/definition.h"
#include "ops/math/exponential.h"
#include "ops/math/logarithm.h"

namespace plait::ops {

/// `-|a - b|`, and zero for equal infinities.
template <Floats V>
V minus_distance(V a, V b) {
  return a == b ? V{} : -simd::abs(a - b);
}

struct Exp : Elementwise<1> {
  static constexpr OpInfo info{.name = "exp",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "e to the power of each element."};

  template <Floats V>
  static V apply(V x) {
    return simd::exp(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::exp(z);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) { return {result}; }
};

struct Exp2 : Elementwise<1> {
  static constexpr OpInfo info{.name = "exp2",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "2 to the power of each element."};

  template <Floats V>
  static V apply(V x) {
    return simd::exp2(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::exp(z * std::numbers::ln2_v<typename Z::value_type>);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) {
    return {result * std::numbers::ln2};
  }
};

struct Expm1 : Elementwise<1> {
  static constexpr OpInfo info{.name = "expm1",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "exp(x) - 1, accurate near zero."};

  template <Floats V>
  static V apply(V x) {
    return simd::expm1(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    // The formula below would turn these infinities, zeros and minus ones into NaN.
    if (z.imag() == 0) return {std::expm1(z.real()) + 0, z.imag()};
    if (z.real() == -INFINITY && !std::isfinite(z.imag())) return Z(-1);
    if (std::isinf(z.real())) return std::exp(z) - Z(1);
    const auto half_sine = std::sin(z.imag() / 2);
    return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
            std::exp(z.real()) * std::sin(z.imag())};
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {call("exp", x)}; }
};

struct Log : Elementwise<1> {
  static constexpr OpInfo info{.name = "log",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The natural logarithm."};

  template <Floats V>
  static V apply(V x) {
    return simd::log(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::log(z);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {1 / x}; }
};

struct Log2 : Elementwise<1> {
  static constexpr OpInfo info{.name = "log2",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The logarithm to base 2."};

  template <Floats V>
  static V apply(V x) {
    return simd::log2(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::log(z) * std::numbers::log2e_v<typename Z::value_type>;
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {std::numbers::log2e / x};
  }
};

struct Log10 : Elementwise<1> {
  static constexpr OpInfo info{.name = "log10",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "The logarithm to base 10."};

  template <Floats V>
  static V apply(V x) {
    return simd::log10(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return std::log(z) * std::numbers::log10e_v<typename Z::value_type>;
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {std::numbers::log10e / x};
  }
};

struct Log1p : Elementwise<1> {
  static constexpr OpInfo info{.name = "log1p",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "log(1 + x), accurate near zero."};

  template <Floats V>
  static V apply(V x) {
    return simd::log1p(x);
  }

  template <OneComplex Z>
  static Z apply(Z z) {
    return {std::log(std::hypot(z.real() + 1, z.imag())), std::atan2(z.imag(), z.real() + 1)};
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {1 / (1 + x)}; }
};

struct Logaddexp : Elementwise<2> {
  static constexpr OpInfo info{.name = "logaddexp",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "log(exp(a) + exp(b)), without overflow."};

  template <Floats V>
  static V apply(V a, V b) {
    return (a > b ? a : b) + simd::log1p(simd::exp(minus_distance(a, b)));
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {call("expit", a - b), call("expit", b - a)};
  }
};

struct Logaddexp2 : Elementwise<2> {
  static constexpr OpInfo info{.name = "logaddexp2",
                               .types = TypeRule::inexact,
                               .cost = Cost::transcendental,
                               .doc = "log2(2**a + 2**b), without overflow."};

  template <Floats V>
  static V apply(V a, V b) {
    const V excess = simd::log1p(simd::exp2(minus_distance(a, b)));
    return (a > b ? a : b) + (a == b ? 1 : excess * std::numbers::log2e_v<Element<V>>);
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {call("expit", (a - b) * std::numbers::ln2), call("expit", (b - a) * std::numbers::ln2)};
  }
};

using ExponentialOps = List<Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Logaddexp, Logaddexp2>;

}  // namespace plait::ops

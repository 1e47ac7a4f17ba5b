/// The functions of statistics that SciPy has and NumPy lacks.
#pragma once

#include <numbers>

#include "ops/elementwise/definition.h"
#include "ops/math/error_function.h"
#include "ops/math/logistic.h"

namespace plait::ops {

struct Erf : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "erf", .types = TypeRule::ratio, .cost = Cost::transcendental};

  template <Floats V>
  static V apply(V x) {
    return simd::erf(x);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {2 * std::numbers::inv_sqrtpi * call("exp", -x * x)};
  }
};

struct Erfc : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "erfc", .types = TypeRule::ratio, .cost = Cost::transcendental};

  template <Floats V>
  static V apply(V x) {
    return simd::erfc(x);
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) {
    return {-2 * std::numbers::inv_sqrtpi * call("exp", -x * x)};
  }
};

struct Expit : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "expit", .types = TypeRule::ratio, .cost = Cost::transcendental};

  template <Floats V>
  static V apply(V x) {
    return simd::expit(x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) {
    return {result * (1 - result)};
  }
};

struct Logit : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "logit", .types = TypeRule::ratio, .cost = Cost::transcendental};

  template <Floats V>
  static V apply(V p) {
    return simd::logit(p);
  }

  static Partials<1> partials(const Term& p, const Term& /*result*/) { return {1 / (p * (1 - p))}; }
};

using SpecialOps = List<Erf, Erfc, Expit, Logit>;

}  // namespace plait::ops

/// Rounding to whole numbers, and stepping to the next float.
#pragma once

#include <cmath>

#include "ops/elementwise/definition.h"

namespace plait::ops {

struct Floor : Elementwise<1> {
  static constexpr OpInfo info{.name = "floor", .doc = "Rounds down."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V x) {
    return x;
  }

  template <Floats V>
  static V apply(V x) {
    return simd::floor(x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

struct Ceil : Elementwise<1> {
  static constexpr OpInfo info{.name = "ceil", .doc = "Rounds up."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V x) {
    return x;
  }

  template <Floats V>
  static V apply(V x) {
    return simd::ceil(x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

struct Trunc : Elementwise<1> {
  static constexpr OpInfo info{.name = "trunc", .doc = "Rounds toward zero."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V x) {
    return x;
  }

  template <Floats V>
  static V apply(V x) {
    return simd::trunc(x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

struct Rint : Elementwise<1> {
  static constexpr OpInfo info{.name = "rint",
                               .types = TypeRule::inexact,
                               .doc = "Rounds to the nearest whole number, and halves to even."};

  template <Floats V>
  static V apply(V x) {
    return simd::rint(x);
  }

  template <Complexes Z>
  static Z apply(Z z) {
    return {simd::rint(z.real), simd::rint(z.imag)};
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

struct Nextafter : Elementwise<2> {
  static constexpr OpInfo info{.name = "nextafter",
                               .types = TypeRule::inexact,
                               .cost = Cost::scalar,
                               .doc = "The next float after the first, toward the second."};

  template <std::floating_point T>
  static T apply(T from, T toward) {
    return std::nextafter(from, toward);
  }

  static Float16 apply(Float16 from, Float16 toward) {
    const auto start = static_cast<float>(from);
    const auto goal = static_cast<float>(toward);
    if (std::isnan(goal)) return toward;
    if (std::isnan(start) || start == goal) return from;
    if (start == 0) return Float16(std::copysign(0x1p-24, goal));  // The least subnormal.
    from.bits += (start < goal) == (start > 0) ? 1 : -1;
    return from;
  }

  static Partials<2> partials(const Term& /*from*/, const Term& /*toward*/,
                              const Term& /*result*/) {
    return {1, 0};
  }
};

using RoundingOps = List<Floor, Ceil, Trunc, Rint, Nextafter>;

}  // namespace plait::ops

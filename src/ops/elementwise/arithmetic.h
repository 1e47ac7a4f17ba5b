/// Sums, differences and products, and changes of unit.
#pragma once

#include <numbers>

#include "ops/elementwise/definition.h"

namespace plait::ops {

struct Add : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "add", .doc = "The sum of two arrays.", .on_bools = "logical_or"};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Numbers V>
  static V apply(V a, V b) {
    return a + b;
  }

  static Partials<2> partials(const Term& /*a*/, const Term& /*b*/, const Term& /*result*/) {
    return {1, 1};
  }
};

struct Subtract : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "subtract", .types = TypeRule::numeric, .doc = "The first array minus the second."};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Numbers V>
  static V apply(V a, V b) {
    return a - b;
  }

  static Partials<2> partials(const Term& /*a*/, const Term& /*b*/, const Term& /*result*/) {
    return {1, -1};
  }
};

struct Multiply : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "multiply", .doc = "The product of two arrays.", .on_bools = "logical_and"};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Numbers V>
  static V apply(V a, V b) {
    return a * b;
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {b, a};
  }
};

struct Negative : Elementwise<1> {
  static constexpr OpInfo info{.name = "negative",
                               .types = TypeRule::numeric,
                               .doc = "Each element with its sign reversed."};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Numbers V>
  static V apply(V x) {
    return -x;
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {-1}; }
};

struct Positive : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "positive", .types = TypeRule::numeric, .doc = "Each element, unchanged."};
  static constexpr bool signless = true;

  template <Numbers V>
  static V apply(V x) {
    return x;
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {1}; }
};

struct Square : Elementwise<1> {
  static constexpr OpInfo info{.name = "square", .doc = "Each element times itself."};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Numbers V>
  static V apply(V x) {
    return x * x;
  }

  static Partials<1> partials(const Term& x, const Term& /*result*/) { return {x + x}; }
};

struct Deg2rad : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "deg2rad", .types = TypeRule::inexact, .doc = "Converts degrees to radians."};

  template <Floats V>
  static V apply(V x) {
    return x * (std::numbers::pi_v<Element<V>> / 180);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) {
    return {std::numbers::pi / 180};
  }
};

struct Rad2deg : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "rad2deg", .types = TypeRule::inexact, .doc = "Converts radians to degrees."};

  template <Floats V>
  static V apply(V x) {
    return x * (180 / std::numbers::pi_v<Element<V>>);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) {
    return {180 / std::numbers::pi};
  }
};

using ArithmeticOps = List<Add, Subtract, Multiply, Negative, Positive, Square, Deg2rad, Rad2deg>;

}  // namespace plait::ops

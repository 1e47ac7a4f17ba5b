/// Logic, on bools and on the bits of integers.
#pragma once

#include "ops/elementwise/definition.h"

namespace plait::ops {

/// Shifts by `move`, and gives `emptied` where the count is negative or not below the width.
template <Integers V, class Move>
V shift(V x, V count, V emptied, Move move) {
  constexpr Element<V> last_bit = 8 * sizeof(Element<V>) - 1;
  if constexpr (sizeof(Element<V>) >= 4) {
    x = move(x, count & last_bit);
  } else {
    // Few machines can shift narrow lanes by different counts, so take the count bit by bit.
#pragma GCC unroll 4
    for (Element<V> by = 1; by < last_bit; by *= 2) x = (count & by) != 0 ? move(x, by) : x;
  }
  return (count | last_bit) == last_bit ? x : emptied;
}

struct LogicalAnd : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "logical_and", .types = TypeRule::logical, .doc = "Whether both elements are true."};

  template <Bools V>
  static V apply(V a, V b) {
    return a & b;
  }
};

struct LogicalOr : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "logical_or", .types = TypeRule::logical, .doc = "Whether either element is true."};

  template <Bools V>
  static V apply(V a, V b) {
    return a | b;
  }
};

struct LogicalXor : Elementwise<2> {
  static constexpr OpInfo info{.name = "logical_xor",
                               .types = TypeRule::logical,
                               .doc = "Whether exactly one element is true."};

  template <Bools V>
  static V apply(V a, V b) {
    return a ^ b;
  }
};

struct LogicalNot : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "logical_not", .types = TypeRule::logical, .doc = "Whether each element is false."};

  template <Bools V>
  static V apply(V x) {
    return ~x;
  }
};

struct BitwiseAnd : Elementwise<2> {
  static constexpr OpInfo info{.name = "bitwise_and", .doc = "The bits that are set in both."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V a, V b) {
    return a & b;
  }
};

struct BitwiseOr : Elementwise<2> {
  static constexpr OpInfo info{.name = "bitwise_or", .doc = "The bits that are set in either."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V a, V b) {
    return a | b;
  }
};

struct BitwiseXor : Elementwise<2> {
  static constexpr OpInfo info{.name = "bitwise_xor",
                               .doc = "The bits that are set in exactly one."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V a, V b) {
    return a ^ b;
  }
};

struct Invert : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "invert", .alias = "bitwise_invert", .doc = "Each element with its bits flipped."};
  static constexpr bool signless = true;

  template <Whole V>
  static V apply(V x) {
    return ~x;
  }
};

struct LeftShift : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "left_shift", .alias = "bitwise_left_shift", .doc = "Shifts bits to the left."};
  static constexpr bool signless = true;

  template <Integers V>
  static V apply(V x, V count) {
    return shift(x, count, V{}, [](V bits, auto by) { return bits << by; });
  }
};

struct RightShift : Elementwise<2> {
  static constexpr OpInfo info{.name = "right_shift",
                               .alias = "bitwise_right_shift",
                               .doc = "Shifts bits to the right, keeping the sign."};

  template <Integers V>
  static V apply(V x, V count) {
    return shift(x, count, V(x < 0), [](V bits, auto by) { return bits >> by; });
  }
};

using BitwiseOps = List<LogicalAnd, LogicalOr, LogicalXor, LogicalNot, BitwiseAnd, BitwiseOr,
                        BitwiseXor, Invert, LeftShift, RightShift>;

}  // namespace plait::ops

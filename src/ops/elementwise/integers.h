/// Divisors, multiples and the bits of an integer's size.
#pragma once

#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

#include "ops/elementwise/definition.h"

namespace plait::ops {

/// Unlike `std::abs`, it is defined for the least integer.
template <OneInteger T>
uint64_t magnitude_of(T x) {
  return std::cmp_less(x, 0) ? 0 - static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
}

struct Gcd : Elementwise<2> {
  static constexpr OpInfo info{.name = "gcd",
                               .types = TypeRule::numeric,
                               .cost = Cost::scalar,
                               .doc = "The greatest common divisor."};

  template <OneInteger T>
  static T apply(T a, T b) {
    return static_cast<T>(std::gcd(magnitude_of(a), magnitude_of(b)));
  }
};

struct Lcm : Elementwise<2> {
  static constexpr OpInfo info{.name = "lcm",
                               .types = TypeRule::numeric,
                               .cost = Cost::scalar,
                               .doc = "The least common multiple."};

  template <OneInteger T>
  static T apply(T a, T b) {
    const uint64_t divisor = std::gcd(magnitude_of(a), magnitude_of(b));
    return static_cast<T>(divisor == 0 ? 0 : magnitude_of(a) / divisor * magnitude_of(b));
  }
};

struct BitwiseCount : Elementwise<1> {
  static constexpr OpInfo info{.name = "bitwise_count",
                               .cost = Cost::division,
                               .doc = "The number of bits that are set in the absolute value."};

  /// Adds neighbouring fields of 1, 2 and 4 bits, and then the bytes. The return type is deduced,
  /// since Clang 14 would work out a named one before checking `V`.
  template <Integers V>
  static auto apply(V x) {
    using Word = Element<Bits<V>>;
    constexpr Word ones = std::numeric_limits<Word>::max();
    Bits<V> counts = x < 0 ? -Bits<V>(x) : Bits<V>(x);
    counts -= (counts >> 1) & Word{ones / 3};
    counts = (counts & Word{ones / 5}) + ((counts >> 2) & Word{ones / 5});
    counts = (counts + (counts >> 4)) & Word{ones / 17};
    if constexpr (sizeof(Word) > 1) counts += counts >> 8;
    if constexpr (sizeof(Word) > 2) counts += counts >> 16;
    if constexpr (sizeof(Word) > 4) counts += counts >> 32;
    return __builtin_convertvector(counts, simd::Vector<uint8_t, simd::lane_count<V>>);
  }
};

using IntegerOps = List<Gcd, Lcm, BitwiseCount>;

}  // namespace plait::ops

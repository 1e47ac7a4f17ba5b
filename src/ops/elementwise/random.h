/// Random numbers that are a function of a key and a counter, and so fuse like any other operation.
#pragma once

#include <cstdint>
#include <limits>

#include "ops/elementwise/definition.h"

namespace plait::ops {

/// A float32 in [0, 1). The counter is stepped and mixed with SplitMix64's constants. The key
/// enters twice, so that no key's stream is a shifted copy of another's.
struct RandomUniform : Elementwise<2> {
  static constexpr OpInfo info{.name = "random_uniform", .cost = Cost::transcendental};

  /// The return type is deduced, since Clang 14 would work out a named one before checking `V`.
  template <Integers V>
    requires std::same_as<Element<V>, uint64_t>
  static auto apply(V key, V counter) {
    using Words = simd::Vector<int32_t, simd::lane_count<V>>;
    using Fractions = simd::Vector<float, simd::lane_count<V>>;
    constexpr int digits = std::numeric_limits<float>::digits;
    V bits = (counter + 1) * 0x9e3779b97f4a7c15U + key;
    bits = ((bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U) ^ key;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    const auto top = __builtin_convertvector(bits >> (64 - digits), Words);
    return __builtin_convertvector(top, Fractions) * (1.0F / (1 << digits));
  }

  static Partials<2> partials(const Term& /*key*/, const Term& /*counter*/,
                              const Term& /*result*/) {
    return {0, 0};
  }
};

using RandomOps = List<RandomUniform>;

}  // namespace plait::ops

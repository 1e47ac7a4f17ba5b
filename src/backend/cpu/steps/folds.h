/// Folds rows and columns of numbers in registers: the first half of every reduction.
#pragma once

#include <algorithm>

#include "backend/cpu/steps/memory.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/selection.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

/// The value that folding with `Fold` leaves no trace of.
template <class Fold, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<Fold, ops::Minimum>) {
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  } else if constexpr (std::is_same_v<Fold, ops::Maximum>) {
    return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min();
  } else {
    return std::is_same_v<Fold, ops::Multiply> ? 1 : 0;
  }
}

template <class Fold, class V>
V identities() {
  return simd::splat<V>(identity<Fold, Element<V>>());
}

/// Moves the lanes `bytes` to `2 * bytes` down to the start. The rest hold anything.
template <int bytes, class V>
V slide_down(V x) {
  const auto words = Lanes<uint64_t>(x);
  if constexpr (bytes < 8) {
    return V(words >> (8 * bytes));
  } else {
    return V(
        simd::shuffle<sizeof(V) / 8>(words, words, [](int lane) { return lane ^ (bytes / 8); }));
  }
}

/// Folds the first `count` lanes, after which come identities, into the first `kept`.
template <class Fold, int kept, class V, int distance = lane_count<V> / 2>
V fold_lanes(V x, int64_t count) {
  if constexpr (distance < kept) {
    return x;
  } else {
    if (count > distance) x = Fold::apply(slide_down<distance * sizeof(Element<V>)>(x), x);
    return fold_lanes<Fold, kept, V, distance / 2>(x, count);
  }
}

/// Folds `count` consecutive numbers into the first lane. If `kept` is 2, even and odd ones, which
/// are the parts of complex numbers, go into a lane each.
template <class Fold, class T, int kept = 1>
Lanes<T> fold_run(const std::byte* from, int64_t count) {
  using V = Lanes<T>;
  constexpr int64_t lanes = lane_count<V>;
  const V none = identities<Fold, V>();
  if (count < lanes) return fold_lanes<Fold, kept>(load(from, First{count}, none), count);

  const auto at = [from](int64_t index) { return load<V>(from + index * size_of<T>); };
  V total = at(0);
  int64_t index = lanes;
  if (count >= 4 * lanes) {
    V second = at(lanes);
    V third = at(2 * lanes);
    V fourth = at(3 * lanes);
    for (index = 4 * lanes; index <= count - 4 * lanes; index += 4 * lanes) {
      total = Fold::apply(at(index), total);
      second = Fold::apply(at(index + lanes), second);
      third = Fold::apply(at(index + 2 * lanes), third);
      fourth = Fold::apply(at(index + 3 * lanes), fourth);
    }
    total = Fold::apply(Fold::apply(total, second), Fold::apply(third, fourth));
  }
  for (; index <= count - lanes; index += lanes) total = Fold::apply(at(index), total);
  if (index < count) {
    total = Fold::apply(load(from + index * size_of<T>, First{count - index}, none), total);
  }
  return fold_lanes<Fold, kept>(total, lanes);
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

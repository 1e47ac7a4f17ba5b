/// Builds vectors lane by lane, and rearranges their lanes.
#pragma once

#include "ops/simd/lanes.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// Builds a vector whose lane `i` is `lane(i)`. Compilers turn simple cases into one instruction.
template <class V, class Function>
V from_lanes(Function lane) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return V{static_cast<Element<V>>(lane(i))...};
  }(std::make_integer_sequence<int, lane_count<V>>());
}

template <class V>
V lane_numbers() {
  return from_lanes<V>([](int lane) { return lane; });
}

/// Lane `i` of the result is lane `source(i)` of `a` and `b` laid end to end.
template <int lanes, class V, class Source>
Vector<Element<V>, lanes> shuffle(V a, V b, Source /*source*/) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return __builtin_shufflevector(a, b, Source()(i)...);
  }(std::make_integer_sequence<int, lanes>());
}

/// The low half of a vector if `which` is 0, and the high half if it is 1.
template <int which, class V>
auto half(V x) {
  constexpr int lanes = lane_count<V> / 2;
  return shuffle<lanes>(x, x, [](int lane) { return which * lanes + lane; });
}

/// Two vectors that lie one after the other.
template <class V>
struct Pair {
  V low;
  V high;
};

/// Separates even lanes from odd ones. With a `group` of less than the whole vector, lanes stay
/// within their group, which is quicker but leaves them in an order that only `zip` undoes.
template <class V, int group = lane_count<V>>
Pair<V> unzip(Pair<V> pair) {
  constexpr int lanes = lane_count<V>;
  static constexpr auto even = [](int lane) {
    const int place = 2 * (lane % group);
    return lane / group * group + place % group + place / group * lanes;
  };
  return {shuffle<lanes>(pair.low, pair.high, [](int lane) { return even(lane); }),
          shuffle<lanes>(pair.low, pair.high, [](int lane) { return even(lane) + 1; })};
}

/// Takes lanes from each vector in turn.
template <class V, int group = lane_count<V>>
Pair<V> zip(Pair<V> pair) {
  constexpr int lanes = lane_count<V>;
  static constexpr auto low = [](int lane) {
    return lane / group * group + lane % group / 2 + lane % 2 * lanes;
  };
  return {shuffle<lanes>(pair.low, pair.high, [](int lane) { return low(lane); }),
          shuffle<lanes>(pair.low, pair.high, [](int lane) { return low(lane) + group / 2; })};
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd

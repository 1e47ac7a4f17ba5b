/// Batcher's bitonic network, on keys that stay in vector registers.
///
/// Key `i` of the network is lane `i / rows` of row `i % rows`. Most comparisons are between near
/// keys, and so between whole rows, with no shuffle. A transposition at the end restores the order.
#pragma once

#include <array>

#include "ops/simd/shuffle.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

template <class V, int rows>
struct SortingNetwork {
  std::array<V, rows> keys;

  /// Afterwards the keys ascend along each row, and from one row to the next.
  [[gnu::always_inline]] void sort() {
    sort_blocks<rows * lanes>();
#pragma GCC unroll 4
    for (int span = 1; span < rows; span *= 2) interleave();
  }

 private:
  static constexpr int lanes = simd::lane_count<V>;

  template <int length>
  [[gnu::always_inline]] void sort_blocks() {
    if constexpr (length > 2) sort_blocks<length / 2>();
    compare<length - 1>();
    merge<length / 4>();
  }

  template <int distance>
  [[gnu::always_inline]] void merge() {
    if constexpr (distance > 0) {
      compare<distance>();
      merge<distance / 2>();
    }
  }

  /// Puts each key `i` in order with key `i ^ partner`.
  template <int partner>
  [[gnu::always_inline]] void compare() {
    constexpr int across = partner / rows;
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row) {
      const int other = row ^ (partner % rows);
      if (other < row) continue;
      const V mine = keys[row];
      const V theirs = exchange<across>(keys[other]);
      const V lesser = mine < theirs ? mine : theirs;
      const V greater = mine < theirs ? theirs : mine;
      keys[other] = exchange<across>(blend<across>(greater, lesser));
      keys[row] = blend<across>(lesser, greater);
    }
  }

  template <int across>
  [[gnu::always_inline]] static V exchange(V x) {
    if constexpr (across == 0) return x;
    return simd::shuffle<lanes>(x, x, [](int lane) { return lane ^ across; });
  }

  /// Of each two lanes that `exchange` swaps, the lower comes from `low` and the other from `high`.
  template <int across>
  [[gnu::always_inline]] static V blend(V low, V high) {
    if constexpr (across == 0) return low;
    return simd::shuffle<lanes>(
        low, high, [](int lane) { return (lane ^ across) < lane ? lanes + lane : lane; });
  }

  [[gnu::always_inline]] void interleave() {
    const std::array<V, rows> before = keys;
#pragma GCC unroll 8
    for (int row = 0; row < rows / 2; ++row) {
      const simd::Pair<V> zipped = simd::zip<V>({before[row], before[row + rows / 2]});
      keys[2 * row] = zipped.low;
      keys[2 * row + 1] = zipped.high;
    }
  }
};

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

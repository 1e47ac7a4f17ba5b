/// The steps of a quicksort that gain from vectors, for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace plait::cpu {

/// A one-to-one map from the bits of numbers to signed integers that are in the same order: the
/// bits in `flip` are inverted if the sign bit is set, and then `bias` is added.
template <class Key>
struct Coding {
  Key flip = 0;
  Key bias = 0;
};

template <class Key>
struct SortingSteps {
  /// `numbers` may be the memory of `keys`. Returns whether any has only its sign bit set, as -0.0.
  bool (*encode)(Key* keys, const std::byte* numbers, int64_t count, Coding<Key> coding);
  void (*decode)(Key* keys, int64_t count, Coding<Key> coding);

  /// The most keys that `sort_short` takes. It is at least 32.
  int64_t short_length;
  void (*sort_short)(Key* keys, int64_t count);

  /// Moves the keys that are less than `pivot` to the front, and returns their number. There must
  /// be more than `short_length` in all.
  int64_t (*partition)(Key* keys, int64_t count, Key pivot);
};

using SortingTable = std::tuple<SortingSteps<int32_t>, SortingSteps<int64_t>>;

}  // namespace plait::cpu

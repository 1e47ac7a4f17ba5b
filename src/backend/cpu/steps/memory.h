/// Loads and stores of whole and partial vectors, at any alignment.
#pragma once

#include <cstddef>
#include <cstring>

#include "ops/simd/lanes.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

using simd::Element;
using simd::lane_count;
using simd::Lanes;
using simd::Vector;

template <class T>
inline constexpr int64_t size_of = sizeof(T);

// An *extent* says which lanes of a vector lie in memory.

struct All {};

/// At least one lane, but not all.
struct First {
  int64_t count;
};

struct One {};

/// At least one lane, and all of them if `count` is that many or more.
struct UpTo {
  int64_t count;
};

template <class T>
T load(const std::byte* from, All /*extent*/ = {}) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(std::byte* to, T value, All /*extent*/ = {}) {
  std::memcpy(to, &value, sizeof value);
}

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

#if defined(__AVX512F__)

template <class V>
uint64_t byte_mask(First extent) {
  return (uint64_t{1} << (extent.count * sizeof(Element<V>))) - 1;
}

template <class V>
V load(const std::byte* from, First extent, V padding) {
  const uint64_t mask = byte_mask<V>(extent);
  if constexpr (sizeof(V) == 64) {
    return V(_mm512_mask_loadu_epi8(__m512i(padding), mask, from));
  } else if constexpr (sizeof(V) == 32) {
    return V(_mm256_mask_loadu_epi8(__m256i(padding), mask, from));
  } else if constexpr (sizeof(V) == 16) {
    return V(_mm_mask_loadu_epi8(__m128i(padding), mask, from));
  } else {
    const __m128i padded{std::bit_cast<int64_t>(padding)};
    return std::bit_cast<V>(_mm_mask_loadu_epi8(padded, mask, from)[0]);
  }
}

template <class V>
void store(std::byte* to, V value, First extent) {
  const uint64_t mask = byte_mask<V>(extent);
  if constexpr (sizeof(V) == 64) {
    _mm512_mask_storeu_epi8(to, mask, __m512i(value));
  } else if constexpr (sizeof(V) == 32) {
    _mm256_mask_storeu_epi8(to, mask, __m256i(value));
  } else if constexpr (sizeof(V) == 16) {
    _mm_mask_storeu_epi8(to, mask, __m128i(value));
  } else {
    _mm_mask_storeu_epi8(to, mask, __m128i{std::bit_cast<int64_t>(value)});
  }
}

#else

/// Beyond this many lanes, a partial vector goes through memory and not piece by piece.
inline constexpr int most_pieces = 8;

template <class V>
V load(const std::byte* from, First extent, V padding) {
  using T = Element<V>;
#if defined(__AVX2__)
  if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {
    using Words = Lanes<int32_t>;
    const Words mask = lane_numbers<Words>() < static_cast<int32_t>(extent.count * sizeof(T) / 4);
    const auto words =
        Words(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), __m256i(mask)));
    return V(words | (Words(padding) & ~mask));
  }
#endif
  if constexpr (lane_count<V> > most_pieces) {
    std::memcpy(&padding, from, extent.count * sizeof(T));
  } else {
    padding[0] = load<T>(from);
#pragma GCC unroll most_pieces
    for (int lane = 1; lane < lane_count<V> - 1; ++lane) {
      if (lane >= extent.count) break;
      padding[lane] = load<T>(from + lane * sizeof(T));
    }
  }
  return padding;
}

/// Stores halves, quarters and so on, since AVX2's masked store is slow on AMD's processors.
template <class V>
void store(std::byte* to, V value, First extent) {
  if constexpr (lane_count<V> > most_pieces) {
    std::memcpy(to, &value, extent.count * sizeof(Element<V>));
  } else if constexpr (lane_count<V> == 2) {
    if (extent.count % 2 != 0) store(to, value[0]);
  } else {
    auto rest = half<0>(value);
    if ((extent.count & lane_count<V> / 2) != 0) {
      store(to, rest);
      to += sizeof rest;
      rest = half<1>(value);
    }
    store(to, rest, extent);
  }
}

#endif

template <class V>
V load(const std::byte* from, All /*extent*/, V /*padding*/) {
  return load<V>(from);
}

template <class V>
V load(const std::byte* from, UpTo extent, V padding) {
  if (extent.count >= lane_count<V>) [[likely]]
    return load<V>(from);
  return load(from, First{extent.count}, padding);
}

template <class V>
void store(std::byte* to, V value, UpTo extent) {
  if (extent.count >= lane_count<V>) [[likely]]
    return store(to, value);
  store(to, value, First{extent.count});
}

template <class V>
void store(std::byte* to, V value, One /*extent*/) {
  store(to, value[0]);
}

/// Two vectors that lie one after the other.
template <class V>
struct Pair {
  V low;
  V high;
};

/// Loads `count` elements, or as many as a pair holds.
template <class V>
Pair<V> load_pair(const std::byte* from, int64_t count, V padding) {
  if (count < lane_count<V>) return {load(from, First{count}, padding), padding};
  if (count == lane_count<V>) return {load<V>(from), padding};
  return {load<V>(from), load(from + sizeof(V), UpTo{count - lane_count<V>}, padding)};
}

template <class V>
void store_pair(std::byte* to, Pair<V> pair, int64_t count) {
  if (count < lane_count<V>) return store(to, pair.low, First{count});
  store(to, pair.low);
  if (count > lane_count<V>) store(to + sizeof(V), pair.high, UpTo{count - lane_count<V>});
}

template <class V, class Extent>
int64_t count_of(Extent extent) {
  if constexpr (std::is_same_v<Extent, All>) {
    return lane_count<V>;
  } else if constexpr (std::is_same_v<Extent, One>) {
    return 1;
  } else {
    return extent.count;
  }
}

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
}  // namespace plait::cpu

/// Loads and stores of whole and partial vectors, at any alignment.
#pragma once

#include <cstddef>
#include <cstring>

#include "ops/simd/shuffle.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

using simd::Element;
using simd::half;
using simd::lane_count;
using simd::lane_numbers;
using simd::Lanes;
using simd::Pair;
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

/// Beyond this many lanes, a partial vector moves as 8-byte words and a few bytes more.
inline constexpr int most_pieces = 8;

template <class V>
using Words = Vector<uint64_t, sizeof(V) / 8>;

/// Reads from 0 to 7 bytes.
inline uint64_t load_few(const std::byte* from, int64_t count) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  if ((count & 1) != 0) word = load<uint8_t>(from + (count & 6));
  if ((count & 2) != 0) word = word << 16 | load<uint16_t>(from + (count & 4));
  if ((count & 4) != 0) word = word << 32 | load<uint32_t>(from);
  return word;
}

inline void store_few(std::byte* to, uint64_t word, int64_t count) {
  if ((count & 4) != 0) store<uint32_t>(to, word);
  if ((count & 2) != 0) store<uint16_t>(to + (count & 4), word >> 8 * (count & 4));
  if ((count & 1) != 0) store<uint8_t>(to + (count & 6), word >> 8 * (count & 6));
}

template <class V>
[[gnu::noinline]] V load_in_words(const std::byte* from, First extent, V padding);

template <class V>
[[gnu::noinline]] void store_in_words(std::byte* to, V value, First extent);

template <class V>
V load(const std::byte* from, First extent, V padding) {
  using T = Element<V>;
#if defined(__AVX2__)
  if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {
    using Ints = Lanes<int32_t>;
    const Ints mask = lane_numbers<Ints>() < static_cast<int32_t>(extent.count * sizeof(T) / 4);
    const auto ints =
        Ints(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), __m256i(mask)));
    return V(ints | (Ints(padding) & ~mask));
  }
#endif
  if constexpr (lane_count<V> > most_pieces) {
    padding = load_in_words(from, extent, padding);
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
    store_in_words(to, value, extent);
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

template <class V>
V load_in_words(const std::byte* from, First extent, V padding) {
  const int64_t bytes = extent.count * size_of<Element<V> >;
  auto words = simd::splat<Words<V> >(load_few(from + (bytes & ~7), bytes & 7));
  if (bytes >= 8) words = load(from, First{bytes >> 3}, words);
  return lane_numbers<V>() < static_cast<Element<V> >(extent.count) ? V(words) : padding;
}

template <class V>
void store_in_words(std::byte* to, V value, First extent) {
  const int64_t bytes = extent.count * size_of<Element<V> >;
  if (bytes >= 8) store(to, Words<V>(value), First{bytes >> 3});
  store_few(to + (bytes & ~7), Words<V>(value)[bytes >> 3], bytes & 7);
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

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

#include "backend/cpu/steps/sorting.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "backend/cpu/steps/opaque_steps.h"
#include "backend/cpu/steps/sorting_network.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

using simd::Lanes;

template <class Key>
constexpr int lanes = simd::lane_count<Lanes<Key>>;

/// A larger network would not stay in registers, and would do more work than a partition saves.
constexpr int most_rows = 16;

/// The vectors that a partition reads at a time. Which end it reads from next can't be predicted.
constexpr int block_rows = simd::native_bytes == 64 ? 8 : 4;

template <class T>
[[gnu::always_inline]] inline T load_bytes(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class Key>
[[gnu::always_inline]] inline Lanes<Key> load(const Key* keys) {
  return load_bytes<Lanes<Key>>(keys);
}

template <class Key>
[[gnu::always_inline]] inline void store(Key* keys, Lanes<Key> vector) {
  std::memcpy(keys, &vector, sizeof vector);
}

/// Loads up to `count` keys. The other lanes get the greatest key, and so sort to the end.
template <class Key>
[[gnu::always_inline]] inline Lanes<Key> load_first(const Key* keys, int64_t count) {
  auto vector = simd::splat<Lanes<Key>>(std::numeric_limits<Key>::max());
#if defined(__AVX512F__)
  const unsigned mask = (1U << std::min<int64_t>(count, lanes<Key>)) - 1;
  const auto padding = std::bit_cast<__m512i>(vector);
  return std::bit_cast<Lanes<Key>>(sizeof(Key) == 4 ? _mm512_mask_loadu_epi32(padding, mask, keys)
                                                    : _mm512_mask_loadu_epi64(padding, mask, keys));
#else
  if (count >= lanes<Key>) return load(keys);
  if (count == 0) return vector;
  const auto padded = [&](int lane) { return keys[std::min<int64_t>(lane, count - 1)]; };
  const auto is_key = simd::lane_numbers<Lanes<Key>>() < static_cast<Key>(count);
  return is_key ? simd::from_lanes<Lanes<Key>>(padded) : vector;
#endif
}

template <class Key>
[[gnu::always_inline]] inline void store_first(Key* keys, int64_t count, Lanes<Key> vector) {
#if defined(__AVX512F__)
  const unsigned mask = (1U << std::min<int64_t>(count, lanes<Key>)) - 1;
  const auto bits = std::bit_cast<__m512i>(vector);
  sizeof(Key) == 4 ? _mm512_mask_storeu_epi32(keys, mask, bits)
                   : _mm512_mask_storeu_epi64(keys, mask, bits);
#else
  if (count >= lanes<Key>) return store(keys, vector);
  for (int lane = 0; lane < count; ++lane) keys[lane] = vector[lane];
#endif
}

/// Applies `change` to whole vectors, and then to each key that is left in a vector of its own.
template <class Key>
[[gnu::always_inline]] inline void transform(Key* to, const std::byte* from, int64_t count,
                                             auto change) {
  int64_t i = 0;
  for (; i + lanes<Key> <= count; i += lanes<Key>) {
    store(to + i, change(load_bytes<Lanes<Key>>(from + i * sizeof(Key))));
  }
  for (; i < count; ++i) {
    to[i] = change(simd::splat<Lanes<Key>>(load_bytes<Key>(from + i * sizeof(Key))))[0];
  }
}

template <class Key>
[[gnu::always_inline]] inline Lanes<Key> flip_negative(Lanes<Key> bits, Key flip) {
  return bits ^ ((bits >> std::numeric_limits<Key>::digits) & flip);
}

template <class Key>
bool encode(Key* keys, const std::byte* numbers, int64_t count, Coding<Key> coding) {
  auto least = Lanes<Key>{};
  transform(keys, numbers, count, [&](Lanes<Key> bits) {
    least = bits < least ? bits : least;
    return flip_negative(bits, coding.flip) + coding.bias;
  });
  return simd::any(least == std::numeric_limits<Key>::min());
}

template <class Key>
void decode(Key* keys, int64_t count, Coding<Key> coding) {
  transform(keys, reinterpret_cast<const std::byte*>(keys), count,
            [=](Lanes<Key> key) { return flip_negative(key - coding.bias, coding.flip); });
}

template <class Key, int rows>
void sort_rows(Key* keys, int64_t count) {
  if constexpr (rows > 1) {
    if (count <= rows / 2 * lanes<Key>) return sort_rows<Key, rows / 2>(keys, count);
  }
  constexpr int full_rows = rows / 2;
  SortingNetwork<Lanes<Key>, rows> network;
#pragma GCC unroll 16
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = row < full_rows ? row * lanes<Key> : std::min(row * lanes<Key>, count);
    network.keys[row] =
        row < full_rows ? load(keys + first) : load_first(keys + first, count - first);
  }
  network.sort();
#pragma GCC unroll 16
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = row < full_rows ? row * lanes<Key> : std::min(row * lanes<Key>, count);
    row < full_rows ? store(keys + first, network.keys[row])
                    : store_first(keys + first, count - first, network.keys[row]);
  }
}

#if defined(__AVX2__)

/// For each mask of eight lanes, the order that puts those that are set first.
constexpr auto set_lanes_first = [] {
  std::array<std::array<uint8_t, 8>, 256> orders{};
  for (unsigned mask = 0; mask < orders.size(); ++mask) {
    int set = 0;
    int clear = std::popcount(mask);
    for (uint8_t lane = 0; lane < 8; ++lane) {
      orders[mask][(mask >> lane & 1) != 0 ? set++ : clear++] = lane;
    }
  }
  return orders;
}();

[[gnu::always_inline]] inline __m128i order_for(unsigned mask) {
  return _mm_loadu_si64(set_lanes_first[mask].data());
}

#endif

/// The part of an array that a partition has yet to write. Lesser keys fill it from the left, and
/// the others from the right. A key is written at both ends and kept at one, so nothing branches.
template <class Key>
struct Gap {
  Key* left;
  Key* right;
  Key pivot;

  [[gnu::always_inline]] void put(Key key) {
    *left = right[-1] = key;
    const int64_t lesser = key < pivot ? 1 : 0;
    left += lesser;
    right -= 1 - lesser;
  }

  /// It may spoil a vector's worth at each end. The two must be apart, or else the same.
  [[gnu::always_inline]] void put(Lanes<Key> keys) {
#if defined(__AVX512F__)
    const auto bits = std::bit_cast<__m512i>(keys);
    if constexpr (sizeof(Key) == 8) {
      const unsigned mask = _mm512_cmplt_epi64_mask(bits, _mm512_set1_epi64(pivot));
      const __m512i order = _mm512_maskz_cvtepu8_epi64(0xff, order_for(mask));
      put_arranged(_mm512_maskz_permutexvar_epi64(0xff, order, bits), std::popcount(mask));
    } else {
      // Some processors are very slow to compress straight to memory.
      const __mmask16 mask = _mm512_cmplt_epi32_mask(bits, _mm512_set1_epi32(pivot));
      const int lesser = std::popcount(mask);
      _mm512_storeu_si512(left, _mm512_mask_compress_epi32(bits, mask, bits));
      left += lesser;
      right -= lanes<Key> - lesser;
      _mm512_mask_storeu_epi32(right, 0xffffU >> lesser,
                               _mm512_mask_compress_epi32(bits, _knot_mask16(mask), bits));
    }
#elif defined(__AVX2__)
    const unsigned mask = _mm256_movemask_ps(std::bit_cast<__m256>(keys < pivot));
    const __m256i order = _mm256_cvtepu8_epi32(order_for(mask));
    put_arranged(_mm256_permutevar8x32_epi32(std::bit_cast<__m256i>(keys), order),
                 std::popcount(mask) * lanes<Key> / 8);
#else
#pragma GCC unroll 4
    for (int lane = 0; lane < lanes<Key>; ++lane) put(keys[lane]);
#endif
  }

  [[gnu::always_inline]] void put_arranged(auto lesser_first, int64_t lesser) {
    store(left, std::bit_cast<Lanes<Key>>(lesser_first));
    store(right - lanes<Key>, std::bit_cast<Lanes<Key>>(lesser_first));
    left += lesser;
    right += lesser - lanes<Key>;
  }
};

/// A block from each end is set aside, which opens room to write. Each further block is read from
/// the end that has less room, so that both have a block's worth before it is written.
template <class Key>
int64_t partition(Key* keys, int64_t count, Key pivot) {
  constexpr int64_t block = int64_t{block_rows} * lanes<Key>;
  static_assert(2 * block_rows <= most_rows);
  std::array<Key, 3 * block> aside;
  const Key* unread = keys + block;
  const Key* unread_end = keys + count - block;
  std::memcpy(&aside[0], keys, block * sizeof(Key));
  std::memcpy(&aside[block], unread_end, block * sizeof(Key));

  Gap<Key> gap{keys, keys + count, pivot};
  while (unread_end - unread >= block) {
    const bool from_left = unread - gap.left <= block;
    const Key* const source = from_left ? unread : unread_end - block;
    from_left ? unread += block : unread_end -= block;
    std::array<Lanes<Key>, block_rows> rows;
#pragma GCC unroll 8
    for (int64_t row = 0; row < block_rows; ++row) rows[row] = load(source + row * lanes<Key>);
#pragma GCC unroll 8
    for (const Lanes<Key> row : rows) gap.put(row);
  }

  std::memcpy(&aside[2 * block], unread, block * sizeof(Key));
  int64_t rest = 2 * block + (unread_end - unread);
  while (rest % lanes<Key> != 0) gap.put(aside[--rest]);
  for (int64_t first = 0; first < rest; first += lanes<Key>) gap.put(load(&aside[first]));
  return gap.left - keys;
}

template <class Key>
constexpr SortingSteps<Key> steps{encode<Key>, decode<Key>, int64_t{most_rows} * lanes<Key>,
                                  sort_rows<Key, most_rows>, partition<Key>};

}  // namespace

const SortingTable& sorting_table() {
  static constexpr SortingTable table{steps<int32_t>, steps<int64_t>};
  return table;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

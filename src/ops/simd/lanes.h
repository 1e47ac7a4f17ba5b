/// SIMD vectors, as the compiler's own vector types, and what their operators leave out.
///
/// A source file may be compiled once per instruction set, named by `PLAIT_ISA`. The inline
/// namespace of that name keeps the linker from taking one set's function for another's.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#if defined(__x86_64__) && defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

#ifndef PLAIT_ISA
#define PLAIT_ISA baseline
#endif

namespace plait::simd {
inline namespace PLAIT_ISA {

#if defined(__AVX512F__)
inline constexpr int native_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int native_bytes = 32;
#else
inline constexpr int native_bytes = 16;
#endif

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

/// GCC drops the attribute from an alias template, but not from a member.
template <class T, int lanes>
struct VectorOf {
  using Type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};

template <class T, int lanes>
using Vector = typename VectorOf<T, lanes>::Type;

/// As many `T` as fill a register.
template <class T>
using Lanes = Vector<T, native_bytes / sizeof(T)>;

template <class V>
using Element = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(Element<V>);

template <class V>
concept Floats = std::floating_point<Element<V>>;

template <class V>
concept Integers = std::integral<Element<V>>;

template <class V>
concept Reals = Floats<V> || Integers<V>;

/// What a comparison gives: signed integers of the same width, -1 for true and 0 for false.
template <class V>
using Mask = decltype(std::declval<V>() < std::declval<V>());

template <int bytes>
using UnsignedOfSize = std::conditional_t<
    bytes == 1, uint8_t,
    std::conditional_t<bytes == 2, uint16_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>>;

/// Unsigned integers of the same width.
template <class V>
using Bits = Vector<UnsignedOfSize<sizeof(Element<V>)>, lane_count<V>>;

/// Puts `x` in every lane. Subtracting zero keeps -0.0, which adding it would not.
template <Reals V, class T>
[[gnu::always_inline]] inline V splat(T x) {
  return static_cast<Element<V>>(x) - V{};
}

/// Applies a function of scalars to each lane.
template <class Function, class V, class... Rest>
[[gnu::always_inline]] inline V per_lane(Function function, V x, Rest... rest) {
  V result{};
  for (int lane = 0; lane < lane_count<V>; ++lane) result[lane] = function(x[lane], rest[lane]...);
  return result;
}

/// Whether any lane of a mask is true.
template <Integers M>
[[gnu::always_inline]] inline bool any(M mask) {
#if defined(__AVX512F__)
  if constexpr (sizeof(M) == 64) return _mm512_movepi8_mask(std::bit_cast<__m512i>(mask)) != 0;
#endif
#if defined(__AVX2__)
  if constexpr (sizeof(M) == 32) return _mm256_movemask_epi8(std::bit_cast<__m256i>(mask)) != 0;
#endif
#if defined(__x86_64__)
  if constexpr (sizeof(M) == 16) return _mm_movemask_epi8(std::bit_cast<__m128i>(mask)) != 0;
#endif
  Element<M> merged = 0;
  for (int lane = 0; lane < lane_count<M>; ++lane) merged |= mask[lane];
  return merged != 0;
}

/// Whether `V` is exactly `bytes` bytes of `T`.
template <class V, class T, int bytes>
inline constexpr bool is_vector_of = std::is_same_v<Element<V>, T> && sizeof(V) == bytes;

/// `a * b + c`, rounded once if `has_fma` and twice if not.
template <Floats V>
[[gnu::always_inline]] inline V fma(V a, V b, V c) {
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, float, 64>) return _mm512_fmadd_ps(a, b, c);
  if constexpr (is_vector_of<V, double, 64>) return _mm512_fmadd_pd(a, b, c);
#endif
#if defined(__AVX2__) && defined(__FMA__)
  if constexpr (is_vector_of<V, float, 32>) return _mm256_fmadd_ps(a, b, c);
  if constexpr (is_vector_of<V, double, 32>) return _mm256_fmadd_pd(a, b, c);
#endif
  if constexpr (has_fma) {
    return per_lane([](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, c);
  } else {
    return a * b + c;
  }
}

// The AVX-512 calls below name a mask of all lanes, because GCC 12 warns that the unmasked forms
// read an uninitialised value.

template <Floats V>
[[gnu::always_inline]] inline V sqrt(V x) {
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, float, 64>) return _mm512_maskz_sqrt_ps(0xffff, x);
  if constexpr (is_vector_of<V, double, 64>) return _mm512_maskz_sqrt_pd(0xff, x);
#endif
#if defined(__AVX2__)
  if constexpr (is_vector_of<V, float, 32>) return _mm256_sqrt_ps(x);
  if constexpr (is_vector_of<V, double, 32>) return _mm256_sqrt_pd(x);
#endif
#if defined(__x86_64__)
  if constexpr (is_vector_of<V, float, 16>) return _mm_sqrt_ps(x);
  if constexpr (is_vector_of<V, double, 16>) return _mm_sqrt_pd(x);
#endif
  return per_lane([](auto lane) { return std::sqrt(lane); }, x);
}

template <class V>
inline constexpr Element<Bits<V>> sign_bit = uint64_t{1} << (8 * sizeof(Element<V>) - 1);

template <Floats V>
[[gnu::always_inline]] inline V abs(V x) {
  return std::bit_cast<V>(std::bit_cast<Bits<V>>(x) & ~sign_bit<V>);
}

template <Floats V>
[[gnu::always_inline]] inline V copysign(V magnitude, V sign) {
  return std::bit_cast<V>((std::bit_cast<Bits<V>>(magnitude) & ~sign_bit<V>) |
                          (std::bit_cast<Bits<V>>(sign) & sign_bit<V>));
}

/// Numbered as in x86's rounding instructions.
enum class Rounding : uint8_t { nearest_even, down, up, toward_zero };

/// Rounds with additions alone, for machines that have no instruction for it.
template <Rounding rounding, Floats V>
[[gnu::always_inline]] inline V round_by_adding(V x) {
  constexpr Element<V> all_whole = 1 / std::numeric_limits<Element<V>>::epsilon();
  const V size = abs(x);
  V whole = size < all_whole ? (size + all_whole) - all_whole : size;
  if constexpr (rounding == Rounding::toward_zero) whole = whole > size ? whole - 1 : whole;
  whole = copysign(whole, x);
  if constexpr (rounding == Rounding::down) return whole > x ? whole - 1 : whole;
  if constexpr (rounding == Rounding::up) return copysign(whole < x ? whole + 1 : whole, x);
  return whole;
}

template <Rounding rounding, Floats V>
[[gnu::always_inline]] inline V round_to_whole(V x) {
#if defined(__AVX2__)
  constexpr int mode = static_cast<int>(rounding) | _MM_FROUND_NO_EXC;
  if constexpr (is_vector_of<V, float, 32>) return _mm256_round_ps(x, mode);
  if constexpr (is_vector_of<V, double, 32>) return _mm256_round_pd(x, mode);
#endif
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, float, 64>) return _mm512_maskz_roundscale_ps(0xffff, x, mode);
  if constexpr (is_vector_of<V, double, 64>) return _mm512_maskz_roundscale_pd(0xff, x, mode);
#endif
  return round_by_adding<rounding>(x);
}

template <Floats V>
[[gnu::always_inline]] inline V rint(V x) {
  return round_to_whole<Rounding::nearest_even>(x);
}

template <Floats V>
[[gnu::always_inline]] inline V floor(V x) {
  return round_to_whole<Rounding::down>(x);
}

template <Floats V>
[[gnu::always_inline]] inline V ceil(V x) {
  return round_to_whole<Rounding::up>(x);
}

template <Floats V>
[[gnu::always_inline]] inline V trunc(V x) {
  return round_to_whole<Rounding::toward_zero>(x);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd

/// Conversions between vectors with the same number of lanes, with the values of NumPy's `astype`
/// on x86. Both vectors fit in a register.
#pragma once

#include "backend/cpu/steps/memory.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

/// Converts as C++ does. GCC 12 makes better code of this than of `__builtin_convertvector`.
template <class To, class V>
Vector<To, lane_count<V>> convert_plainly(V x) {
  if constexpr (sizeof(To) == sizeof(Element<V>)) {
    return __builtin_convertvector(x, Vector<To, lane_count<V>>);
  } else {
    return simd::from_lanes<Vector<To, lane_count<V>>>([x](int lane) { return x[lane]; });
  }
}

#if defined(__x86_64__) && !defined(__AVX512F__)

template <class V>
__m128i to_register(V x) {
  if constexpr (sizeof(V) == 16) {
    return __m128i(x);
  } else {
    return __m128i{static_cast<int64_t>(std::bit_cast<simd::UnsignedOfSize<sizeof(V)>>(x))};
  }
}

template <class V>
V from_register(__m128i bits) {
  if constexpr (sizeof(V) == 16) {
    return V(bits);
  } else {
    return std::bit_cast<V>(Vector<simd::UnsignedOfSize<sizeof(V)>, 16 / sizeof(V)>(bits)[0]);
  }
}

/// Halves the width of lanes until it is `to_size`, keeping signed values that fit.
template <int from_size, int to_size>
__m128i pack(__m128i low, __m128i high) {
  if constexpr (from_size == 8) low = __m128i(_mm_shuffle_ps(__m128(low), __m128(high), 0x88));
  if constexpr (from_size == 4) low = _mm_packs_epi32(low, high);
  if constexpr (from_size == 2) low = _mm_packs_epi16(low, high);
  if constexpr (from_size > 2 * to_size) return pack<from_size / 2, to_size>(low, low);
  return low;
}

/// Narrows integers. Unless they are `known_to_fit` as signed numbers, they wrap.
template <class To, bool known_to_fit = false, class V>
Vector<To, lane_count<V>> narrow(V x) {
  using Result = Vector<To, lane_count<V>>;
  constexpr int from_size = sizeof(Element<V>);
  if constexpr (!known_to_fit && sizeof(To) < 4) {
    constexpr int word_size = from_size < 4 ? from_size : 4;
    constexpr int dropped = 8 * (word_size - sizeof(To));
    using Words = Vector<simd::UnsignedOfSize<word_size>, sizeof(V) / word_size>;
    x = V(simd::Mask<Words>(Words(x) << dropped) >> dropped);
  }
  if constexpr (sizeof(V) == 32) {
    return from_register<Result>(
        pack<from_size, sizeof(To)>(__m128i(half<0>(x)), __m128i(half<1>(x))));
  } else {
    return from_register<Result>(pack<from_size, sizeof(To)>(to_register(x), to_register(x)));
  }
}

#else

template <class To, bool known_to_fit = false, class V>
Vector<To, lane_count<V>> narrow(V x) {
  return convert_plainly<To>(x);
}

#endif

#if defined(__x86_64__) && !defined(__AVX2__)

/// SSE2 can't extend lanes, but it can interleave them with zeros or with their signs.
template <class To, class V>
Vector<To, lane_count<V>> widen(V x) {
  using From = Element<V>;
  const auto lanes = Lanes<From>(to_register(x));
  const auto doubled = __m128i(simd::zip<Lanes<From>>({lanes, Lanes<From>(lanes < 0)}).low);
  if constexpr (sizeof(To) == 2 * sizeof(From)) {
    return from_register<Vector<To, lane_count<V>>>(doubled);
  } else {
    using Unsigned = simd::UnsignedOfSize<2 * sizeof(From)>;
    using Next = std::conditional_t<std::is_signed_v<From>, std::make_signed_t<Unsigned>, Unsigned>;
    return widen<To>(from_register<Vector<Next, lane_count<V>>>(doubled));
  }
}

#else

template <class To, class V>
Vector<To, lane_count<V>> widen(V x) {
  return convert_plainly<To>(x);
}

#endif

/// One byte for each lane of a mask: 1 for true and 0 for false.
template <class M>
Vector<uint8_t, lane_count<M>> mask_to_bytes(M mask) {
  if constexpr (sizeof(Element<M>) == 1) {
    return simd::Bits<M>(mask) & 1;
  } else {
    return narrow<uint8_t, true>(simd::Bits<M>(mask) & 1);
  }
}

/// Any byte but zero is true.
template <class M>
M bytes_to_mask(Vector<uint8_t, lane_count<M>> bytes) {
#if defined(__x86_64__) && !defined(__AVX2__)
  __m128i mask = _mm_cmpeq_epi8(to_register(bytes), __m128i{});
  for (size_t size = 1; size < sizeof(Element<M>); size *= 2) mask = _mm_unpacklo_epi8(mask, mask);
  return ~M(mask);
#else
  return convert_plainly<Element<M>>(bytes) != 0;
#endif
}

/// C++ leaves a float that is out of range undefined. x86 gives the least integer, and so do we.
template <std::signed_integral To, simd::Floats V>
Vector<To, lane_count<V>> truncate_to(V x) {
  constexpr auto least = static_cast<Element<V>>(std::numeric_limits<To>::min());
  return convert_plainly<To>(simd::abs(x) < -least ? x : least);
}

/// Without AVX-512 there is no instruction for this. Each half is placed in the last digits of a
/// power of two, which is exact, and only their sum is rounded.
template <simd::Integers V>
Vector<double, lane_count<V>> double_from_halves(V x) {
  using Doubles = Vector<double, lane_count<V>>;
  constexpr bool is_signed = std::is_signed_v<Element<V>>;
  constexpr double offset = 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0);
  const auto bits = simd::Bits<V>(x) ^ (is_signed ? simd::sign_bit<V> : 0);
  const auto high = Doubles((bits >> 32) | std::bit_cast<uint64_t>(0x1p84));
  const auto low = Doubles((bits & 0xffffffff) | std::bit_cast<uint64_t>(0x1p52));
  return (high - offset) + low;
}

template <class To, simd::Reals V>
Vector<To, lane_count<V>> convert(V x);

template <std::integral To, simd::Floats V>
Vector<To, lane_count<V>> float_to_integer(V x) {
  using Result = Vector<To, lane_count<V>>;
  if constexpr (sizeof(To) < 4) {
    return narrow<To>(truncate_to<int32_t>(x));
  } else if constexpr (std::is_signed_v<To>) {
    return truncate_to<To>(x);
  } else {
    // Negative numbers wrap, and the upper half of the range is moved down to be converted.
    using Signed = std::make_signed_t<To>;
    constexpr auto middle = static_cast<Element<V>>(simd::sign_bit<Result>);
    const auto upper = x >= middle;
    return Result(truncate_to<Signed>(upper ? x - middle : x)) ^
           (convert<To>(upper) & simd::sign_bit<Result>);
  }
}

template <std::floating_point To, simd::Integers V>
Vector<To, lane_count<V>> integer_to_float(V x) {
  using From = Element<V>;
  if constexpr (sizeof(From) < 4) {
    return convert_plainly<To>(widen<int32_t>(x));
  } else if constexpr (std::is_same_v<From, uint32_t> && sizeof(To) == 8) {
    return convert_plainly<To>(simd::Mask<V>(x ^ simd::sign_bit<V>)) + 0x1p31;
  } else if constexpr (sizeof(From) == 8 && sizeof(To) == 8 && simd::native_bytes < 64) {
    return double_from_halves(x);
  } else {
    return convert_plainly<To>(x);
  }
}

template <class To, simd::Reals V>
Vector<To, lane_count<V>> convert(V x) {
  if constexpr (simd::Floats<V> && std::integral<To>) {
    return float_to_integer<To>(x);
  } else if constexpr (simd::Integers<V> && std::floating_point<To>) {
    return integer_to_float<To>(x);
  } else if constexpr (simd::Integers<V> && sizeof(To) < sizeof(Element<V>)) {
    return narrow<To>(x);
  } else if constexpr (simd::Integers<V> && sizeof(To) > sizeof(Element<V>)) {
    return widen<To>(x);
  } else {
    return convert_plainly<To>(x);
  }
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

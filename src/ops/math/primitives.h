/// The steps that the maths functions are made of. Those with an AVX-512 instruction have a general
/// form that gives the same bits, so that a result does not depend on the width of its vector.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <type_traits>

#include "ops/math/precision.h"
#include "ops/simd/values.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

template <Floats V, class T>
[[gnu::always_inline]] inline V as_vector(T x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return splat<V>(x);
  } else {
    return x;
  }
}

/// `fma`, where `b` and `c` may be scalars.
template <Floats V, class B, class C>
[[gnu::always_inline]] inline V multiply_add(V a, B b, C c) {
  return fma(a, as_vector<V>(b), as_vector<V>(c));
}

template <Floats V>
[[gnu::always_inline]] inline Bits<V> bits_of(V x) {
  return std::bit_cast<Bits<V>>(x);
}

/// Negates the lanes of `x` where `signs` has its top bit set.
template <Floats V>
[[gnu::always_inline]] inline V flip_sign(V x, Bits<V> signs) {
  return std::bit_cast<V>(bits_of(x) ^ (signs & sign_bit<V>));
}

/// Picks by the top bit of `signs`.
template <Floats V>
[[gnu::always_inline]] inline V select_by_sign(Bits<V> signs, V if_set, V if_clear) {
  if constexpr (native_bytes == 16) {
    // SSE2 cannot compare 64-bit integers.
    return flip_sign(splat<V>(1), signs) < 0 ? if_set : if_clear;
  } else {
    return std::bit_cast<Mask<V>>(signs) < 0 ? if_set : if_clear;
  }
}

/// Horner's rule over every `step`-th coefficient from `first` on.
template <size_t first, size_t step, Floats V, size_t count>
[[gnu::always_inline]] inline V horner(V x, const std::array<Element<V>, count>& coefficients) {
  if constexpr (first + step >= count) {
    return splat<V>(coefficients[first]);
  } else {
    return multiply_add(horner<first + step, step>(x, coefficients), x, coefficients[first]);
  }
}

/// Evaluates a polynomial whose lowest power comes first.
template <Floats V, size_t count>
[[gnu::always_inline]] inline V polynomial(V x, const std::array<Element<V>, count>& coefficients) {
  // A longer chain of dependent steps costs more than the extra product that halves it.
  constexpr size_t longest_chain = 6;
  if constexpr (count <= longest_chain) {
    return horner<0, 1>(x, coefficients);
  } else {
    return fma(horner<1, 2>(x * x, coefficients), x, horner<0, 2>(x * x, coefficients));
  }
}

/// `x + x^3 P(x^2)`.
template <Floats V, size_t count>
[[gnu::always_inline]] inline V odd_series(V x, const std::array<Element<V>, count>& coefficients) {
  const V square = x * x;
  return fma(x * square, polynomial(square, coefficients), x);
}

/// Confines `x` to `[low, high]`, and keeps NaN.
template <Floats V>
[[gnu::always_inline]] inline V confine(V x, Element<V> low, Element<V> high) {
  return greater_of(splat<V>(low), lesser_of(splat<V>(high), x));
}

/// The integer nearest to `x * factor`, which must be far below `rounder`.
template <Floats V>
[[gnu::always_inline]] inline V round_product(V x, Element<V> factor) {
  constexpr auto rounder = Precision<Element<V>>::rounder;
  return multiply_add(x, factor, rounder) - rounder;
}

/// `2^n`, for an integer `n` that is the exponent of a normal number.
template <Floats V>
[[gnu::always_inline]] inline V power_of_two(V n) {
  using P = Precision<Element<V>>;
  return std::bit_cast<V>(bits_of(n + (P::rounder + P::exponent_bias)) << P::fraction_bits);
}

// The AVX-512 calls name a mask of all lanes, because GCC 12 warns about the unmasked forms.

/// `x * 2^n`, rounded once, for `x` near 1 and an integer `n` within twice the range of exponents.
template <Floats V>
[[gnu::always_inline]] inline V scale(V x, V n) {
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, float, 64>) return _mm512_maskz_scalef_ps(0xffff, x, n);
  if constexpr (is_vector_of<V, double, 64>) return _mm512_maskz_scalef_pd(0xff, x, n);
#endif
  using P = Precision<Element<V>>;
  const Bits<V> both = bits_of(n + (P::rounder + 2 * P::exponent_bias));
  const Bits<V> half = both >> 1;
  return x * std::bit_cast<V>(half << P::fraction_bits) *
         std::bit_cast<V>((both - half) << P::fraction_bits);
}

/// A number as `mantissa * 2^exponent`, with the mantissa in [0.75, 1.5).
template <Floats V>
struct Decomposed {
  V mantissa;
  V exponent;
};

template <Floats V>
[[gnu::always_inline]] inline Decomposed<V> decompose_normal(V x) {
  using P = Precision<Element<V>>;
  const Bits<V> one = bits_of(splat<V>(1));
  // The offset carries into the exponent just where the fraction reaches one half.
  const Bits<V> biased = (bits_of(x) + (one - bits_of(splat<V>(0.75)))) >> P::fraction_bits;
  const V shifted = std::bit_cast<V>(biased | bits_of(splat<V>(P::rounder)));
  return {std::bit_cast<V>(bits_of(x) + one - (biased << P::fraction_bits)),
          shifted - (P::rounder + P::exponent_bias)};
}

template <Floats V>
[[gnu::always_inline]] inline Decomposed<V> decompose_any(V x) {
  using P = Precision<Element<V>>;
  const Mask<V> subnormal = x < P::smallest_normal;
  auto [mantissa, exponent] = decompose_normal(subnormal ? x / P::epsilon : x);
  exponent = subnormal ? exponent - P::fraction_bits : exponent;
  exponent = x == 0 ? splat<V>(-P::infinity) : exponent;
  exponent = x == P::infinity ? x : exponent;
  mantissa = x == 0 ? splat<V>(1) : mantissa;
  return {x >= 0 ? mantissa : splat<V>(P::nan), exponent};
}

/// As a logarithm needs it: zero and infinity have mantissa 1 and an infinite exponent, and
/// negative numbers have mantissa NaN.
template <Floats V>
[[gnu::always_inline]] inline Decomposed<V> decompose(V x) {
#if defined(__AVX512F__)
  constexpr auto interval = _MM_MANT_NORM_p75_1p5;
  constexpr auto sign = static_cast<_MM_MANTISSA_SIGN_ENUM>(_MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);
  if constexpr (is_vector_of<V, float, 64>) {
    const V mantissa = _mm512_maskz_getmant_ps(0xffff, x, interval, sign);
    return {mantissa, _mm512_maskz_getexp_ps(0xffff, x) - _mm512_maskz_getexp_ps(0xffff, mantissa)};
  }
  if constexpr (is_vector_of<V, double, 64>) {
    const V mantissa = _mm512_maskz_getmant_pd(0xff, x, interval, sign);
    return {mantissa, _mm512_maskz_getexp_pd(0xff, x) - _mm512_maskz_getexp_pd(0xff, mantissa)};
  }
#endif
  using P = Precision<Element<V>>;
  if (any(confine(x, P::smallest_normal, P::largest) != x)) [[unlikely]] {
    return decompose_any(x);
  }
  return decompose_normal(x);
}

/// `table[index % 16]`.
template <Floats V>
[[gnu::always_inline]] inline V look_up(const std::array<Element<V>, 16>& table, Bits<V> index) {
  const Element<V>* entries = table.data();
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, float, 64>) {
    return _mm512_maskz_permutexvar_ps(0xffff, std::bit_cast<__m512i>(index),
                                       _mm512_loadu_ps(entries));
  }
  if constexpr (is_vector_of<V, double, 64>) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(entries), std::bit_cast<__m512i>(index),
                                  _mm512_loadu_pd(entries + 8));
  }
#endif
#if defined(__AVX2__)
  if constexpr (is_vector_of<V, float, 32>) {
    const auto positions = std::bit_cast<__m256i>(index);
    const V low = _mm256_permutevar8x32_ps(_mm256_loadu_ps(entries), positions);
    const V high = _mm256_permutevar8x32_ps(_mm256_loadu_ps(entries + 8), positions);
    return (index & 8) == 0 ? low : high;
  }
#endif
  V result{};
#pragma GCC unroll 4
  for (int lane = 0; lane < lane_count<V>; ++lane) result[lane] = entries[index[lane] % 16];
  return result;
}

/// Replaces the lanes of `result` that `mask` picks by a scalar function of `arguments`.
template <Floats V, class Function, class... Arguments>
[[gnu::noinline, gnu::cold]] V redo_lanes(V result, Mask<V> mask, Function function,
                                          Arguments... arguments) {
  for (int lane = 0; lane < lane_count<V>; ++lane) {
    if (mask[lane] != 0) result[lane] = function(arguments[lane]...);
  }
  return result;
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd

/// Vectors of bools and of complex numbers, with the operators of real vectors, so that one
/// definition of an operation can serve all three.
#pragma once

#include "ops/simd/lanes.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// Bools, held as a mask. Its lanes are as wide as the values that the bools came from or choose.
template <Integers M>
struct Truth {
  M mask;

  friend Truth operator~(Truth a) { return {~a.mask}; }
  friend Truth operator&(Truth a, Truth b) { return {a.mask & b.mask}; }
  friend Truth operator|(Truth a, Truth b) { return {a.mask | b.mask}; }
  friend Truth operator^(Truth a, Truth b) { return {a.mask ^ b.mask}; }
  friend M operator==(Truth a, Truth b) { return ~(a.mask ^ b.mask); }
  friend M operator!=(Truth a, Truth b) { return a.mask ^ b.mask; }
  friend M operator<(Truth a, Truth b) { return ~a.mask & b.mask; }
  friend M operator<=(Truth a, Truth b) { return ~a.mask | b.mask; }
};

/// Complex numbers, with each part in a vector of its own.
template <Floats V>
struct Complex {
  V real;
  V imag;

  friend Complex operator-(Complex a) { return {-a.real, -a.imag}; }
  friend Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imag + b.imag}; }
  friend Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imag - b.imag}; }

  friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }

  /// Smith's method, which divides through by the larger part of `b` so that nothing overflows.
  friend Complex operator/(Complex a, Complex b) {
    const auto wide = abs(b.real) >= abs(b.imag);
    const V larger = wide ? b.real : b.imag;
    const V smaller = wide ? b.imag : b.real;
    const V ratio = smaller / larger;
    const V scale = 1 / (larger + smaller * ratio);
    const V real = wide ? a.real + a.imag * ratio : a.real * ratio + a.imag;
    const V imag = wide ? a.imag - a.real * ratio : a.imag * ratio - a.real;
    const auto by_zero = (b.real == 0) & (b.imag == 0);
    constexpr auto infinity = std::numeric_limits<Element<V>>::infinity();
    return {by_zero ? a.real * infinity : real * scale, by_zero ? a.imag * infinity : imag * scale};
  }

  friend Mask<V> operator==(Complex a, Complex b) {
    return (a.real == b.real) & (a.imag == b.imag);
  }
  friend Mask<V> operator!=(Complex a, Complex b) { return ~(a == b); }

  /// Orders by real part and then by imaginary part. A NaN in either makes it false.
  friend Mask<V> operator<(Complex a, Complex b) {
    const auto ordered = (a.imag == a.imag) & (b.imag == b.imag);
    return ((a.real < b.real) & ordered) | ((a.real == b.real) & (a.imag < b.imag));
  }
  friend Mask<V> operator<=(Complex a, Complex b) { return (a < b) | (a == b); }
};

template <class V>
concept Bools = std::same_as<V, Truth<decltype(V::mask)>>;

template <class V>
concept Complexes = std::same_as<V, Complex<decltype(V::real)>>;

template <class V>
concept Inexact = Floats<V> || Complexes<V>;

template <class V>
concept Numbers = Reals<V> || Complexes<V>;

template <class V>
concept Whole = Bools<V> || Integers<V>;

template <class V>
concept Values = Bools<V> || Numbers<V>;

/// One bool for each lane of `V`.
template <class V>
using TruthOf = Truth<Mask<V>>;

template <Values V>
Mask<V> is_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <Values V>
V select(Mask<V> mask, V yes, V no) {
  if constexpr (Complexes<V>) {
    return {select(mask, yes.real, no.real), select(mask, yes.imag, no.imag)};
  } else if constexpr (Bools<V>) {
    return {mask ? yes.mask : no.mask};
  } else {
    return mask ? yes : no;
  }
}

template <Values V>
V select(TruthOf<V> condition, V yes, V no) {
  // `?:` tests a mask against zero, which SSE2 can do for 8-byte lanes only one at a time.
  if constexpr (Reals<V> && native_bytes == 16) {
    return V((Mask<V>(yes) & condition.mask) | (Mask<V>(no) & ~condition.mask));
  } else {
    return select(condition.mask, yes, no);
  }
}

// x86 has an instruction for each of the next two, which GCC 12 does not find by itself.

/// `a` if it is greater, and otherwise `b`, even if one is NaN.
template <Values V>
[[gnu::always_inline]] inline V greater_of(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm512_maskz_max_ps(0xffff, a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm512_maskz_max_pd(0xff, a, b);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm256_max_ps(a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm256_max_pd(a, b);
#elif defined(__x86_64__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm_max_ps(a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm_max_pd(a, b);
#endif
  return select(b < a, a, b);
}

/// `a` if it is less, and otherwise `b`, even if one is NaN.
template <Values V>
[[gnu::always_inline]] inline V lesser_of(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm512_maskz_min_ps(0xffff, a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm512_maskz_min_pd(0xff, a, b);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm256_min_ps(a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm256_min_pd(a, b);
#elif defined(__x86_64__)
  if constexpr (std::is_same_v<V, Lanes<float>>) return _mm_min_ps(a, b);
  if constexpr (std::is_same_v<V, Lanes<double>>) return _mm_min_pd(a, b);
#endif
  return select(a < b, a, b);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd

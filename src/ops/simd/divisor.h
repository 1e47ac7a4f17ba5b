/// Divides many integers by one, with a multiplication and shifts (Granlund and Montgomery,
/// "Division by invariant integers using multiplication").
#pragma once

#include "ops/simd/lanes.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// The full products of the low halves of each pair of lanes.
template <Integers V>
V multiply_low_halves(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (is_vector_of<V, uint64_t, 64>) {
    return V(_mm512_maskz_mul_epu32(0xff, __m512i(a), __m512i(b)));
  }
#elif defined(__AVX2__)
  if constexpr (is_vector_of<V, uint64_t, 32>) return V(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#elif defined(__x86_64__)
  if constexpr (is_vector_of<V, uint64_t, 16>) return V(_mm_mul_epu32(__m128i(a), __m128i(b)));
#endif
  constexpr Element<V> low = std::numeric_limits<Element<V>>::max() >> (4 * sizeof(Element<V>));
  return (a & low) * (b & low);
}

/// The high half of each unsigned product. All lanes of `factor` are equal.
template <Integers V>
V multiply_high(V x, V factor) {
  constexpr int width = 8 * sizeof(Element<V>);
  if constexpr (width == 64) {
    const V low = multiply_low_halves(x, factor);
    const V middle = multiply_low_halves(x >> 32, factor) + (low >> 32);
    const V other_middle = multiply_low_halves(x, factor >> 32) + (middle & 0xffffffff);
    return multiply_low_halves(x >> 32, factor >> 32) + (middle >> 32) + (other_middle >> 32);
  } else {
    using Pair = UnsignedOfSize<2 * sizeof(Element<V>)>;
    using Pairs = Vector<Pair, lane_count<V> / 2>;
    constexpr auto high = static_cast<Pair>(~uint64_t{0} << width);
    const Pairs even = multiply_low_halves(Pairs(x), Pairs(factor));
    const Pairs odd = multiply_low_halves(Pairs(x) >> width, Pairs(factor));
    return V((even >> width) | (odd & high));
  }
}

/// Follows Python in rounding down, and NumPy in giving zero for a divisor of zero.
template <Integers V>
class Divisor {
 public:
  explicit Divisor(Element<V> value)
      : value_(splat<Unsigned>(value)),
        nonzero_(splat<Unsigned>(value != 0 ? -1 : 0)),
        negative_(splat<Unsigned>(std::cmp_less(value, 0) ? -1 : 0)) {
    using Size = Element<Unsigned>;
    using Wide = std::conditional_t<sizeof(Size) == 8, __uint128_t, uint64_t>;
    const Size size = value == 0 ? 1 : with_sign(value_)[0];
    const int log2_size = std::bit_width(static_cast<Size>(size - 1));  // Rounded up.
    const Wide excess = (Wide{1} << log2_size) - size;
    factor_ = splat<Unsigned>((excess << (8 * sizeof(Size))) / size + 1);
    first_shift_ = log2_size > 0 ? 1 : 0;
    second_shift_ = log2_size - first_shift_;
  }

  V quotient(V x) const {
    if constexpr (std::is_unsigned_v<Element<V>>) {
      return divide_by_size(x) & nonzero_;
    } else {
      // Negate both if the divisor is negative. Then below zero, floor(x / d) is ~(~x / d).
      const auto below_zero = Unsigned(V(Unsigned(x) ^ negative_) < V(negative_));
      return V((divide_by_size(with_sign(Unsigned(x)) ^ below_zero) ^ below_zero) & nonzero_);
    }
  }

  V remainder(V x) const { return V((Unsigned(x) - Unsigned(quotient(x)) * value_) & nonzero_); }

 private:
  using Unsigned = Bits<V>;

  /// Negates `x` if the divisor is negative.
  Unsigned with_sign(Unsigned x) const { return (x ^ negative_) - negative_; }

  Unsigned divide_by_size(Unsigned x) const {
    const Unsigned high = multiply_high(x, factor_);
    return (high + ((x - high) >> first_shift_)) >> second_shift_;
  }

  Unsigned value_;
  Unsigned nonzero_;
  Unsigned negative_;
  Unsigned factor_;
  int first_shift_;
  int second_shift_;
};

}  // namespace PLAIT_ISA
}  // namespace plait::simd

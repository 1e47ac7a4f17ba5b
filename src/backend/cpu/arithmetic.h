/// Sums and products of single elements, rounded as NumPy's are, for kernels that can't use
/// vectors.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "base/float16.h"

namespace plait::cpu {

struct Plus {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(a + b);
  }

  Float16 operator()(Float16 a, Float16 b) const { return Float16(float(a) + float(b)); }
};

struct Times {
  template <class T>
  T operator()(T a, T b) const {
    // Narrow integers would be promoted to `int`, whose products overflow.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b));
  }

  bool operator()(bool a, bool b) const { return a && b; }
  Float16 operator()(Float16 a, Float16 b) const { return Float16(float(a) * float(b)); }

  /// The library's product recovers infinities from NaN, which NumPy's does not.
  template <class T>
  std::complex<T> operator()(std::complex<T> a, std::complex<T> b) const {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
};

}  // namespace plait::cpu

/// The fixed parts of kernel/elements/gpu/standard_library.h, as text.
#pragma once

#include <string_view>

namespace plait::kernel {

inline constexpr std::string_view cuda_basics = R"c(
#define PLAIT_OVERLOAD __device__ inline
#define PLAIT_TYPE_OF(value) decltype(value)
#define PLAIT_FLOAT_OF(bits) __int_as_float(bits)
template <class T> __device__ inline void plait_swap(T& a, T& b) { const T c = a; a = b; b = c; }
)c";

/// Overloading, `__auto_type` and statements inside expressions are Clang's additions to OpenCL C.
inline constexpr std::string_view opencl_basics = R"c(
#define PLAIT_OVERLOAD static inline __attribute__((overloadable))
#define PLAIT_TYPE_OF(value) __typeof__(((void)0, (value)))
#define PLAIT_FLOAT_OF(bits) as_float(bits)
#define plait_swap(a, b) ({ __auto_type plait_a = &(a); __auto_type plait_b = &(b); \
  __auto_type plait_c = *plait_a; *plait_a = *plait_b; *plait_b = plait_c; })
#define __device__
#define __host__
#define __forceinline__
)c";

inline constexpr std::string_view common_basics = R"c(
#define PLAIT_RAW GLOBAL
#define PLAIT_BY_TYPE(T, single, wide, whole) \
  ((T)0.5f == (T)1 || (T)0.5f == (T)0 ? (T)(whole) : sizeof(T) == 4 ? (T)(single) : (T)(wide))
#define PLAIT_GREATEST(T) (~0UL >> (64 - 8 * sizeof(T) + ((T)-1 < (T)0)))
#define plait_limit_max(T) \
  PLAIT_BY_TYPE(T, 0x1.fffffep127f, 0x1.fffffffffffffp1023, PLAIT_GREATEST(T))
#define plait_limit_lowest(T) \
  PLAIT_BY_TYPE(T, -0x1.fffffep127f, -0x1.fffffffffffffp1023, ~PLAIT_GREATEST(T))
#define plait_limit_min(T) PLAIT_BY_TYPE(T, 0x1p-126f, 0x1p-1022, ~PLAIT_GREATEST(T))
#define plait_limit_epsilon(T) PLAIT_BY_TYPE(T, 0x1p-23f, 0x1p-52f, 0)
#define plait_limit_infinity(T) \
  PLAIT_BY_TYPE(T, PLAIT_FLOAT_OF(0x7f800000), PLAIT_FLOAT_OF(0x7f800000), 0)
#define plait_limit_quiet_NaN(T) \
  PLAIT_BY_TYPE(T, PLAIT_FLOAT_OF(0x7fc00000), PLAIT_FLOAT_OF(0x7fc00000), 0)
)c";

inline constexpr std::string_view cuda_complex = R"c(
template <class T> struct plait_complex {
  typedef T value_type;
  typedef plait_complex Z;
  constexpr plait_complex(T real = 0, T imag = 0) : x(real), y(imag) {}
  template <class U> constexpr plait_complex(plait_complex<U> z) : x(z.x), y(z.y) {}
  constexpr T real() const { return x; }
  constexpr T imag() const { return y; }
  void real(T value) { x = value; }
  void imag(T value) { y = value; }
  friend Z operator+(Z z) { return z; }
  friend Z operator-(Z z) { return Z(-z.x, -z.y); }
  friend Z operator+(Z z, Z w) { return Z(z.x + w.x, z.y + w.y); }
  friend Z operator-(Z z, Z w) { return Z(z.x - w.x, z.y - w.y); }
  friend Z operator*(Z z, Z w) { return plait_typed_multiply(z, w); }
  friend Z operator/(Z z, Z w) { return plait_typed_divide(z, w); }
  friend Z operator*(Z z, T k) { return Z(z.x * k, z.y * k); }
  friend Z operator*(T k, Z z) { return z * k; }
  friend Z operator/(Z z, T k) { return Z(z.x / k, z.y / k); }
  friend bool operator==(Z z, Z w) { return z.x == w.x && z.y == w.y; }
  friend bool operator!=(Z z, Z w) { return !(z == w); }
  template <class U> Z& operator+=(U other) { return *this = *this + Z(other); }
  template <class U> Z& operator-=(U other) { return *this = *this - Z(other); }
  template <class U> Z& operator*=(U other) { return *this = *this * Z(other); }
  template <class U> Z& operator/=(U other) { return *this = *this / Z(other); }
  T x, y;
};
template <class T> plait_complex<T> plait_join(T x, T y) { return plait_complex<T>(x, y); }
#define PLAIT_COMPLEX(T) plait_complex<T>
#define PLAIT_REAL(z) (z).x
#define PLAIT_IMAG(z) (z).y
)c";

/// C's own complex types have the operators that OpenCL's pairs lack.
inline constexpr std::string_view opencl_complex = R"c(
PLAIT_OVERLOAD float _Complex plait_join(float x, float y) { return (float _Complex){x, y}; }
#ifdef cl_khr_fp64
PLAIT_OVERLOAD double _Complex plait_join(double x, double y) { return (double _Complex){x, y}; }
#endif
#define PLAIT_COMPLEX(T) __typeof__(plait_join((T)0, (T)0))
#define PLAIT_REAL(z) __real__(z)
#define PLAIT_IMAG(z) __imag__(z)
)c";

/// `$` is the type of the parts, and `@` is the pair that generated kernels use.
inline constexpr std::string_view complex_basics = R"c(
PLAIT_OVERLOAD PLAIT_COMPLEX($) plait_inexact(PLAIT_COMPLEX($) z) { return z; }
PLAIT_OVERLOAD PLAIT_COMPLEX($) plait_to_snippet(@ z) { return plait_join(z.x, z.y); }
PLAIT_OVERLOAD @ plait_from_snippet(PLAIT_COMPLEX($) z) {
  @ pair;
  pair.x = PLAIT_REAL(z);
  pair.y = PLAIT_IMAG(z);
  return pair;
}
)c";

/// Clang calls these for `*` and `/`, and no driver has them. `@` is its letter for the type `$`.
inline constexpr std::string_view opencl_complex_operators = R"c(
$ _Complex __mul@c3($ a, $ b, $ c, $ d) {
  return plait_typed_multiply(plait_join(a, b), plait_join(c, d));
}
$ _Complex __div@c3($ a, $ b, $ c, $ d) {
  return plait_typed_divide(plait_join(a, b), plait_join(c, d));
}
)c";

}  // namespace plait::kernel

/// The parts of a number: its size and sign, its real and imaginary parts, its whole part, and the
/// fields of a float.
#include "backend/gpu/elements/definition.h"

namespace plait::gpu::elements {
namespace {

constexpr Definition definitions[] = {
    {"bits_of", floats, R"(
  union { T value; U bits; } both;
  both.value = a;
  return both.bits;)",
     "U(T a)"},
    {"from_bits", floats, R"(
  union { T value; U bits; } both;
  both.bits = bits;
  return both.value;)",
     "T(U bits)"},
    // NVRTC has no names for these.
    {"infinity", floats, "@from_bits(@bits_of(LARGEST) + 1)", "T(void)"},
    {"nan", floats, "@from_bits(~(U)0 >> 1)", "T(void)"},

    {"absolute", bools | unsigned_integers, "a"},
    {"absolute", signed_integers, "@magnitude(a)"},
    {"absolute", floats, "fabs(a)"},
    {"absolute", complexes, "$hypot(a.x, a.y)"},
    {"fabs", floats, "fabs(a)"},
    {"sign", unsigned_integers, "a != 0"},
    {"sign", signed_integers | floats, "a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a"},
    {"sign", complexes, R"(
  const R size = @absolute(a);
  if (size == 0) return @pair(0, 0);
  if ($isinf(a.x) && !$isinf(a.y)) return @pair($sign(a.x), 0);
  if ($isinf(size) && !$isinf(a.x)) return @pair(0, $sign(a.y));
  return @pair(a.x / size, a.y / size);)"},
    {"signbit", floats, "@bits_of(a) >> (BITS - 1)"},
    {"copysign", floats, "copysign(a, b)"},
    {"heaviside", floats, "a == 0 ? b : a < 0 ? 0 : @sign(a)"},
    {"conjugate", reals, "a"},
    {"conjugate", complexes, "@pair(a.x, -a.y)"},
    {"real", reals, "a"},
    {"real", complexes, "a.x"},
    {"imag", reals, "0"},
    {"imag", complexes, "a.y"},

    {"floor", whole, "a"},
    {"floor", floats, "floor(a)"},
    {"ceil", whole, "a"},
    {"ceil", floats, "ceil(a)"},
    {"trunc", whole, "a"},
    {"trunc", floats, "trunc(a)"},
    {"rint", floats, "rint(a)"},
    {"rint", complexes, "@pair($rint(a.x), $rint(a.y))"},
    {"fraction", floats, "copysign(a == trunc(a) ? 0 : a - trunc(a), a)"},

    {"binary_exponent", floats, R"(
  int exponent;
  frexp(a, &exponent);
  return a != 0 && @isfinite(a) ? exponent : 0;)"},
    // 4096 doublings span any float's range.
    {"binary_scale", floats, "ldexp(a, (int)fmin(fmax(b, -4096.0), 4096.0))"},
    {"nextafter", floats, R"(
  if (a != a || b != b) return a + b;
  if (a == b) return b;
  if (a == 0) return copysign(@from_bits(1), b);
  return @from_bits((a < b) == (a > 0) ? @bits_of(a) + 1 : @bits_of(a) - 1);)"},
    {"nextafter", halves, R"(
  if (b != b) return b;
  if (a != a || a == b) return a;
  if (a == 0) return copysign(@unpack(1), b);
  return @unpack(@pack(a) + ((a < b) == (a > 0) ? 1 : -1));)"},
    {"spacing", floats, R"(
  const T gap = @isfinite(a) ? @from_bits(@bits_of(fabs(a)) + 1) - fabs(a) : NAN;
  return a < 0 ? -gap : gap;)"},
    // NumPy steps upwards from a float16, whatever its sign.
    {"spacing", halves, "$isinf(a) ? NAN : @nextafter(a, INFINITY) - a"},
};

}  // namespace

Definitions part_definitions() { return definitions; }

}  // namespace plait::gpu::elements

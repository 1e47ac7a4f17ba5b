/// Powers, exponentials and trigonometry on complex numbers, which neither language has. Branch
/// cuts follow the sign of zero, and infinities and NaN give C99's values.
#include "backend/gpu/elements/definition.h"

namespace plait::gpu::elements {
namespace {

constexpr Definition definitions[] = {
    {"scaled", complexes, "@pair(a.x * factor, a.y * factor)", "T(T a, R factor)"},
    {"larger_part", complexes, "fmax(fabs(a.x), fabs(a.y))", "R(T a)"},
    // Exchanging the parts turns each odd hyperbolic function into its circular one, and back.
    {"swapped", complexes, "@pair(a.y, a.x)", "T(T a)"},

    {"sqrt", complexes, R"(
  if ($isinf(a.y)) return @pair(INFINITY, a.y);
  if (!@is_nonzero(a)) return @pair(0, a.y);
  const R size = @larger_part(a);
  const R scale = size > LARGEST / 4 ? 0.5 : size < 4 * SMALLEST_NORMAL ? 1 / EPSILON : 1;
  const T z = @scaled(a, scale * scale);
  const R larger = sqrt((fabs(z.x) + @absolute(z)) / 2) / scale;
  const R smaller = fabs(a.y) / (2 * larger);
  return @pair(a.x >= 0 ? larger : smaller, copysign(a.x >= 0 ? smaller : larger, a.y));)"},

    // Repeated squaring keeps small powers exact. The exponent is not zero.
    {"whole_power", complexes, R"(
  int rest = exponent < 0 ? -exponent : exponent;
  for (; rest % 2 == 0; rest /= 2) base = @square(base);
  T product = base;
  while ((rest /= 2) != 0) {
    base = @square(base);
    if (rest % 2 != 0) product = @multiply(product, base);
  }
  return exponent < 0 ? @divide(@pair(1, 0), product) : product;)",
     "T(T base, int exponent)"},
    // In C an infinite factor gives an infinite product, whatever NaN stands beside it.
    {"heading", complexes, R"(
  if (@isinf(a)) return @pair(copysign((R)$isinf(a.x), a.x), copysign((R)$isinf(a.y), a.y));
  return @pair(a.x != a.x ? 0 : a.x, a.y != a.y ? 0 : a.y);)",
     "T(T a)"},
    {"c99_multiply", complexes, R"(
  const T plain = @multiply(a, b);
  if (plain.x == plain.x || plain.y == plain.y || !(@isinf(a) || @isinf(b))) return plain;
  return @scaled(@multiply(@heading(a), @heading(b)), INFINITY);)",
     "T(T a, T b)"},
    // NumPy multiplies for whole exponents below 100.
    {"power", complexes, R"(
  if (!@is_nonzero(b)) return @pair(1, 0);
  if (!@is_nonzero(a)) return b.x > 0 ? @pair(0, 0) : @pair(NAN, NAN);
  if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) < 100) return @whole_power(a, (int)b.x);
  return @exp(@c99_multiply(b, @log(a)));)"},

    // `z * share * exp(x)`, which may be finite though `exp(x)` is not.
    {"times_huge_exp", complexes, R"(
  const R root = $exp(x / 4);
  return @scaled(@scaled(@scaled(@scaled(z, root * share), root), root), root);)",
     "T(T z, R share, R x)"},
    {"direction", complexes, "@pair($cos(angle), $sin(angle))", "T(R angle)"},
    {"exp", complexes, R"(
  const R size = $exp(a.x);
  if (a.y == 0) return @pair(size, a.y);
  if ($isinf(a.x) && !$isfinite(a.y)) return @pair(size, a.x < 0 ? copysign(0.0, a.y) : NAN);
  const T turn = @direction(a.y);
  return $isinf(size) ? @times_huge_exp(turn, 1, a.x) : @scaled(turn, size);)"},
    {"exp2", complexes, "@exp(@scaled(a, LN2))"},
    {"expm1", complexes, R"(
  if (a.y == 0) return @pair($expm1(a.x) + 0, a.y);
  if (a.x == -INFINITY && !$isfinite(a.y)) return @pair(-1, 0);
  if ($isinf(a.x)) return @subtract(@exp(a), @pair(1, 0));
  const T turn = @direction(a.y);
  const R half_sine = $sin(a.y / 2);
  return @pair($expm1(a.x) * turn.x - 2 * half_sine * half_sine, $exp(a.x) * turn.y);)"},

    // Near the unit circle the squares' rounding errors are most of the result.
    {"log_size", complexes, R"(
  const R larger = @larger_part(a);
  if (larger > 0.71 && larger < 1.41) {
    const R smaller = fabs(a.x) == larger ? a.y : a.x;
    const R first = larger * larger, second = smaller * smaller;
    const R lost = fma(larger, larger, -first) + fma(smaller, smaller, -second);
    return $log1p(first - 1 + second + lost) / 2;
  }
  const R scale = larger > LARGEST / 2 ? 0.5 : larger < SMALLEST_NORMAL ? 1 / EPSILON : 1;
  const R doublings = scale < 1 ? -1 : scale > 1 ? FRACTION_BITS : 0;
  return $log(@absolute(@scaled(a, scale))) - doublings * LN2;)",
     "R(T a)"},
    {"log", complexes, "@pair(@log_size(a), $arctan2(a.y, a.x))"},
    {"log2", complexes, "@scaled(@log(a), LOG2E)"},
    {"log10", complexes, "@scaled(@log(a), LOG10E)"},
    {"log1p", complexes, "@pair($log($hypot(a.x + 1, a.y)), $arctan2(a.y, a.x + 1))"},

    {"sinh", complexes, R"(
  const R odd = $sinh(a.x), even = $cosh(a.x);
  if (a.y == 0) return @pair(odd, a.y);
  if (!$isfinite(a.y)) return @pair(a.x == 0 ? a.x : $isinf(a.x) ? INFINITY : NAN, NAN);
  const T turn = @direction(a.y);
  if (!$isinf(even)) return @pair(odd * turn.x, even * turn.y);
  return @times_huge_exp(@pair($sign(a.x) * turn.x, turn.y), 0.5, fabs(a.x));)"},
    {"cosh", complexes, R"(
  const R odd = $sinh(a.x), even = $cosh(a.x);
  if (a.y == 0) return @pair(even, a.x == a.x && $signbit(a.x) ? -a.y : a.y);
  if (!$isfinite(a.y)) return @pair($isinf(a.x) ? INFINITY : NAN, a.x == 0 ? 0 : NAN);
  const T turn = @direction(a.y);
  if (!$isinf(even)) return @pair(even * turn.x, odd * turn.y);
  return @times_huge_exp(@pair(turn.x, $sign(a.x) * turn.y), 0.5, fabs(a.x));)"},
    // Beyond 20 the real part is one to the last bit.
    {"c99_tanh", complexes, R"(
  if (a.y == 0) return @pair($tanh(a.x), a.y);
  if ($isinf(a.x) && !$isfinite(a.y)) return @pair($sign(a.x), copysign(0.0, a.y));
  if (!$isfinite(a.y)) return @pair(a.x == 0 ? a.x : NAN, NAN);
  const T turn = @direction(a.y);
  if (fabs(a.x) > 20) return @pair($sign(a.x), 4 * turn.x * turn.y * $exp(-2 * fabs(a.x)));
  const R odd = $sinh(a.x);
  const R divisor = odd * odd + turn.x * turn.x;
  return @pair(odd * $cosh(a.x) / divisor, turn.x * turn.y / divisor);)",
     "T(T a)"},
    // The Array API fixes the sign of this zero, which in C follows that of sin(2 * a.y).
    {"tanh", complexes, "$isinf(a.x) ? @pair($sign(a.x), copysign(0.0, a.y)) : @c99_tanh(a)"},
    {"sin", complexes, "@swapped(@sinh(@swapped(a)))"},
    {"cos", complexes, "@cosh(@pair(-a.y, a.x))"},
    {"tan", complexes, "@swapped(@c99_tanh(@swapped(a)))"},

    // Kahan's formulas, in the roots of 1 - a and 1 + a. Far out, the ones no longer count.
    {"arcsin", complexes, R"(
  if (@larger_part(a) > 1 / EPSILON) {
    return @pair($arctan2(a.x, fabs(a.y)), copysign(@log_size(a) + LN2, a.y));
  }
  const T below = @sqrt(@pair(1 - a.x, -a.y)), above = @sqrt(@pair(1 + a.x, a.y));
  return @pair(a.x == 0 ? a.x : $arctan2(a.x, below.x * above.x - below.y * above.y),
               copysign($arcsinh(below.x * above.y - below.y * above.x), a.y));)"},
    {"arccos", complexes, R"(
  if (@larger_part(a) > 1 / EPSILON) {
    return @pair($arctan2(fabs(a.y), a.x), -copysign(@log_size(a) + LN2, a.y));
  }
  const T below = @sqrt(@pair(1 - a.x, -a.y)), above = @sqrt(@pair(1 + a.x, a.y));
  return @pair(a.x == 0 ? PI / 2 : 2 * $arctan2(below.x, above.x),
               -copysign($arcsinh(below.x * above.y - below.y * above.x), a.y));)"},
    {"arcsinh", complexes, "@swapped(@arcsin(@swapped(a)))"},
    {"arccosh", complexes, R"(
  const T angle = @arccos(a);
  return @pair(fabs(angle.y), copysign(angle.x, a.y));)"},
    {"arctanh", complexes, R"(
  if (a.x == 0) return @pair(a.x, $arctan(a.y));
  if (@isinf(a)) return @pair(copysign(0.0, a.x), a.y != a.y ? a.y : copysign(PI / 2, a.y));
  if (@isnan(a)) return @pair(NAN, NAN);
  if (@larger_part(a) > 1 / EPSILON) {
    const R half_size = @absolute(@scaled(a, 0.5));
    return @pair(a.x / 4 / half_size / half_size, copysign(PI / 2, a.y));
  }
  const R x = fabs(a.x), y = fabs(a.y);
  const R twice = x == 1 && y < EPSILON ? LN2 - $log(y)
                                        : $log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 2;
  return @pair(copysign(twice / 2, a.x), $arctan2(2 * a.y, (1 - x) * (1 + x) - y * y) / 2);)"},
    {"arctan", complexes, "@swapped(@arctanh(@swapped(a)))"},
};

}  // namespace

Definitions complex_definitions() { return definitions; }

}  // namespace plait::gpu::elements

/// Sums, products and quotients. Integers are computed without a sign wherever they could overflow,
/// and no division traps.
#include "backend/gpu/elements/definition.h"

namespace plait::gpu::elements {
namespace {

constexpr Definition definitions[] = {
    {"add", integers, "(W)a + (W)b"},
    {"add", floats, "a + b"},
    {"add", complexes, "@pair(a.x + b.x, a.y + b.y)"},
    {"subtract", integers, "(W)a - (W)b"},
    {"subtract", floats, "a - b"},
    {"subtract", complexes, "@pair(a.x - b.x, a.y - b.y)"},
    {"multiply", integers, "(W)a * (W)b"},
    {"multiply", floats, "a * b"},
    {"multiply", complexes, "@pair(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)"},
    {"negative", integers, "0 - (W)a"},
    {"negative", floats, "-a"},
    {"negative", complexes, "@pair(-a.x, -a.y)"},
    {"positive", values, "a"},
    {"square", values, "@multiply(a, a)"},
    {"deg2rad", floats, "a * (PI / 180)"},
    {"rad2deg", floats, "a * (180 / PI)"},
    {"chain", floats, "a == 0 || b == 0 ? 0 : a * b"},
    {"chain", complexes, "@is_nonzero(a) && @is_nonzero(b) ? @multiply(a, b) : @pair(0, 0)"},

    {"divide", floats, "a / b"},
    // Smith's method, which divides through by the larger part of `b` so that nothing overflows.
    {"divide", complexes, R"(
  if (!@is_nonzero(b)) return @pair(a.x * INFINITY, a.y * INFINITY);
  const bool wide = fabs(b.x) >= fabs(b.y);
  const R larger = wide ? b.x : b.y, smaller = wide ? b.y : b.x;
  const R ratio = smaller / larger;
  const R scale = 1 / (larger + smaller * ratio);
  return @pair((wide ? a.x + a.y * ratio : a.x * ratio + a.y) * scale,
               (wide ? a.y - a.x * ratio : a.y * ratio - a.x) * scale);)"},
    {"reciprocal", signed_integers,
     "a == 1 || a == -1 ? a : a != 0 ? 0 : BITS < 32 ? 0 : @least()"},
    {"reciprocal", unsigned_integers, "a == 1"},
    {"reciprocal", floats, "1 / a"},
    {"reciprocal", complexes, R"(
  const bool wide = fabs(a.x) >= fabs(a.y);
  const R larger = wide ? a.x : a.y, smaller = wide ? a.y : a.x;
  const R ratio = smaller / larger;
  const R scale = larger + smaller * ratio;
  return @pair((wide ? 1 : ratio) / scale, (wide ? -ratio : -1) / scale);)"},

    // Whether a truncated division's remainder lies on the other side of zero from its divisor.
    {"opposes", signed_integers | floats, "rest != 0 && (rest < 0) != (divisor < 0)",
     "bool(T rest, T divisor)"},
    {"fmod", signed_integers, "b == 0 || b == -1 ? 0 : a % b"},
    {"fmod", unsigned_integers, "b == 0 ? 0 : a % b"},
    {"fmod", floats, "fmod(a, b)"},
    {"remainder", signed_integers, R"(
  const T rest = @fmod(a, b);
  return @opposes(rest, b) ? rest + b : rest;)"},
    {"remainder", unsigned_integers, "@fmod(a, b)"},
    {"remainder", floats, R"(
  const T rest = @fmod(a, b);
  return copysign(@opposes(rest, b) ? rest + b : rest, b);)"},
    {"floor_divide", signed_integers,
     "b == 0 ? 0 : b == -1 ? @negative(a) : a / b - @opposes(a % b, b)"},
    {"floor_divide", unsigned_integers, "b == 0 ? 0 : a / b"},
    {"floor_divide", floats, R"(
  const T rest = @fmod(a, b);
  const T truncated = (a - rest) / b;
  const T nearly_whole = @opposes(rest, b) ? truncated - 1 : truncated;
  const T below = floor(nearly_whole);
  const T ratio = a / b;
  return b == 0 ? ratio : copysign(nearly_whole - below > 0.5 ? below + 1 : below, ratio);)"},

    {"power", integers, R"(
  W product = 1, base = a;
  for (U rest = b; rest != 0; rest >>= 1) {
    if (rest & 1) product *= base;
    base *= base;
  }
  return product;)"},
    {"magnitude", signed_integers, "a < 0 ? 0 - (W)a : (W)a", "W(T a)"},
    {"magnitude", unsigned_integers, "a", "W(T a)"},
    {"gcd", integers, R"(
  W divisor = @magnitude(a);
  for (W rest = @magnitude(b); rest != 0;) {
    const W next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  return divisor;)"},
    {"lcm", integers, R"(
  const U divisor = @gcd(a, b);
  return divisor == 0 ? 0 : @magnitude(a) / divisor * @magnitude(b);)"},

    // The key is `a` and the counter is `b`. A float holds the top 24 bits exactly.
    {"random_uniform", set_of(DType::uint64), R"(
  T bits = (b + 1) * 0x9e3779b97f4a7c15UL + a;
  bits = ((bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL) ^ a;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
  return (float)(int)(bits >> 40) * 0x1p-24f;)"},
};

}  // namespace

Definitions arithmetic_definitions() { return definitions; }

}  // namespace plait::gpu::elements

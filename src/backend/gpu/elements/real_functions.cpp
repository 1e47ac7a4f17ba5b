/// Powers, exponentials, trigonometry and statistics on floats. Most are the maker's own.
#include "backend/gpu/elements/definition.h"

namespace plait::gpu::elements {
namespace {

constexpr DTypes doubles = set_of(DType::float64);

constexpr Definition definitions[] = {
    // PoCL's own give infinity or NaN for the last arguments whose results are finite.
    {"exp", doubles | in_opencl, "exp(a > 709 ? a - 1 : a) * (a > 709 ? E : 1)"},
    {"sinh", doubles | in_opencl, "fabs(a) > 709 ? copysign(@cosh(a), a) : sinh(a)"},
    {"cosh", doubles | in_opencl, "fabs(a) > 709 ? exp(fabs(a) - 2) * (E * E / 2) : cosh(a)"},

    {"sqrt", floats, "sqrt(a)"},
    {"cbrt", floats, "cbrt(a)"},
    {"hypot", floats, "hypot(a, b)"},
    {"power", floats, "pow(a, b)"},
    {"float_power", floats | complexes, "@power(a, b)"},

    {"exp", floats, "exp(a)"},
    {"exp2", floats, "exp2(a)"},
    {"expm1", floats, "expm1(a)"},
    {"log", floats, "log(a)"},
    {"log2", floats, "log2(a)"},
    {"log10", floats, "log10(a)"},
    {"log1p", floats, "log1p(a)"},
    // Equal infinities have no difference.
    {"logaddexp", floats, "(a > b ? a : b) + (a == b ? LN2 : @log1p(@exp(-fabs(a - b))))"},
    {"logaddexp2", floats, "(a > b ? a : b) + (a == b ? 1 : @log1p(@exp2(-fabs(a - b))) * LOG2E)"},

    {"sin", floats, "sin(a)"},
    {"cos", floats, "cos(a)"},
    {"tan", floats, "tan(a)"},
    {"arcsin", floats, "asin(a)"},
    {"arccos", floats, "acos(a)"},
    {"arctan", floats, "atan(a)"},
    {"arctan2", floats, "atan2(a, b)"},
    {"sinh", floats, "sinh(a)"},
    {"cosh", floats, "cosh(a)"},
    {"tanh", floats, "tanh(a)"},
    {"arcsinh", floats, "asinh(a)"},
    {"arccosh", floats, "acosh(a)"},
    {"arctanh", floats, "atanh(a)"},

    {"erf", floats, "erf(a)"},
    {"erfc", floats, "erfc(a)"},
    // The odds are those of the less likely outcome, so they can't overflow.
    {"expit", floats, R"(
  const T odds = @exp(-fabs(a));
  return (a < 0 ? odds : 1) / (1 + odds);)"},
    // Both subtractions are exact near one half, where the result is small.
    {"logit", floats, R"(
  const T tail = a > 0.5 ? 1 - a : a;
  const T size = tail < EPSILON * EPSILON ? @log(tail) : @log1p((1 - 2 * tail) / tail);
  return copysign(size, a - 0.5);)"},
};

}  // namespace

Definitions real_definitions() { return definitions; }

}  // namespace plait::gpu::elements

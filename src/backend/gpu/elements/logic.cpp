/// Logic on bools and bits, comparisons, and the operations that give one of their operands.
#include "backend/gpu/elements/definition.h"

namespace plait::gpu::elements {
namespace {

constexpr Definition definitions[] = {
    {"logical_and", bools, "a & b"},
    {"logical_or", bools, "a | b"},
    {"logical_xor", bools, "a ^ b"},
    {"logical_not", bools, "!a"},
    {"bitwise_and", whole, "a & b"},
    {"bitwise_or", whole, "a | b"},
    {"bitwise_xor", whole, "a ^ b"},
    {"invert", bools, "!a"},
    {"invert", integers, "~a"},
    // Without its sign a negative count is too large, and so empties the number too.
    {"left_shift", integers, "(U)b < BITS ? (W)a << b : 0"},
    {"right_shift", signed_integers, "a >> ((U)b < BITS ? b : BITS - 1)"},
    {"right_shift", unsigned_integers, "b < BITS ? a >> b : 0"},
    {"bitwise_count", integers | in_cuda,
     "BITS > 32 ? __popcll(@magnitude(a)) : __popc(@magnitude(a))"},
    {"bitwise_count", integers | in_opencl, "popcount(@magnitude(a))"},

    {"equal", reals, "a == b"},
    {"equal", complexes, "a.x == b.x && a.y == b.y"},
    {"not_equal", values, "!@equal(a, b)"},
    {"less", reals, "a < b"},
    // By real part and then by imaginary part. A NaN in either makes it false.
    {"less", complexes, "(a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y < b.y)"},
    {"less_equal", reals, "a <= b"},
    {"less_equal", complexes, "@less(a, b) || @equal(a, b)"},
    {"greater", values, "@less(b, a)"},
    {"greater_equal", values, "@less_equal(b, a)"},
    {"isnan", whole, "0"},
    {"isnan", floats, "a != a"},
    {"isnan", complexes, "a.x != a.x || a.y != a.y"},
    {"isinf", whole, "0"},
    {"isinf", floats, "fabs(a) > LARGEST"},
    {"isinf", complexes, "$isinf(a.x) || $isinf(a.y)"},
    {"isfinite", whole, "1"},
    {"isfinite", floats, "fabs(a) <= LARGEST"},
    {"isfinite", complexes, "$isfinite(a.x) && $isfinite(a.y)"},

    // The libraries' `fmax` and `fmin` may give either of two zeros.
    {"where", values, "a ? b : c"},
    {"maximum", values, "@isnan(a) || @less(b, a) ? a : b"},
    {"minimum", values, "@isnan(a) || @less(a, b) ? a : b"},
    {"fmax", values, "@isnan(b) || @less(b, a) ? a : b"},
    {"fmin", values, "@isnan(b) || @less(a, b) ? a : b"},
    {"clip", values, "@minimum(c, @maximum(b, a))"},
    {"share", floats | complexes, "@less(a, b) ? 0 : @less(b, a) ? 1 : @equal(a, b) ? 0.5 : NAN"},

    // For the reductions that seek an extreme.
    {"least", bools | unsigned_integers, "0", "T(void)"},
    {"least", signed_integers, "(T)((W)1 << (BITS - 1))", "T(void)"},
    {"least", floats, "-INFINITY", "T(void)"},
    {"least", complexes, "@pair(-INFINITY, -INFINITY)", "T(void)"},
    {"greatest", whole, "@invert(@least())", "T(void)"},
    {"greatest", floats | complexes, "@negative(@least())", "T(void)"},
    {"beats_above", values, "!@less_equal(a, b) && !@isnan(b)", "bool(T a, T b)"},
    {"beats_below", values, "!@less_equal(b, a) && !@isnan(b)", "bool(T a, T b)"},
};

}  // namespace

Definitions logic_definitions() { return definitions; }

}  // namespace plait::gpu::elements

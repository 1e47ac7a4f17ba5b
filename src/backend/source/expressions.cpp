#include "backend/source/expressions.h"

#include <algorithm>
#include <array>
#include <vector>

namespace plait::source {
namespace {

/// In these, `A`, `B` and `C` are the operands, and `F` ends the name of a float
/// function. An empty one means that there is none.
struct Spelling {
  std::string_view name;
  std::string_view for_floats;
  std::string_view for_integers = {};
  std::string_view for_bools = {};
};

constexpr Spelling for_all(std::string_view name, std::string_view text) {
  return {name, text, text, text};
}

// These avoid combining conditions: GCC won't vectorise a repeated one with a varying one.
// `if_nan` is a function so that GCC sees its last argument alone, and makes one instruction of it.
constexpr std::array spellings{
    Spelling{"add", "A + B", "A + B"},
    Spelling{"subtract", "A - B", "A - B"},
    Spelling{"multiply", "A * B", "A * B"},
    Spelling{"divide", "A / B"},
    Spelling{"negative", "-A", "-A"},
    Spelling{"positive", "A", "A"},
    Spelling{"square", "A * A", "A * A"},
    Spelling{"reciprocal", "1 / A"},
    Spelling{"sqrt", "__builtin_sqrtF(A)"},
    Spelling{"absolute", "__builtin_fabsF(A)", "A < 0 ? -A : A"},
    Spelling{"floor", "__builtin_floorF(A)"},
    Spelling{"ceil", "__builtin_ceilF(A)"},
    Spelling{"trunc", "__builtin_truncF(A)"},
    Spelling{"fabs", "__builtin_fabsF(A)"},
    Spelling{"copysign", "__builtin_copysignF(A, B)"},
    Spelling{"maximum", "if_nanF(A, A, A > B ? A : B)", "A > B ? A : B"},
    Spelling{"minimum", "if_nanF(A, A, A < B ? A : B)", "A < B ? A : B"},
    Spelling{"fmax", "if_nanF(B, A, A > B ? A : B)", "B < A ? A : B"},
    Spelling{"fmin", "if_nanF(B, A, A < B ? A : B)", "A < B ? A : B"},
    Spelling{"chain", "either_is_zeroF(A, B) ? 0 : A * B"},
    Spelling{"isnan", "A != A"},
    Spelling{"bitwise_and", {}, "A & B", "A & B"},
    Spelling{"bitwise_or", {}, "A | B", "A | B"},
    Spelling{"bitwise_xor", {}, "A ^ B", "A ^ B"},
    Spelling{"left_shift", {}, "B >= 0 && B < 8 * (int)sizeof(A) ? A << B : 0"},
    Spelling{"right_shift", {}, "B >= 0 && B < 8 * (int)sizeof(A) ? A >> B : A < 0 ? -1 : 0"},
    Spelling{"invert", {}, "~A"},
    Spelling{"logical_and", {}, {}, "A & B"},
    Spelling{"logical_or", {}, {}, "A | B"},
    Spelling{"logical_xor", {}, {}, "A ^ B"},
    Spelling{"logical_not", {}, {}, "!A"},
    for_all("equal", "A == B"),
    for_all("not_equal", "A != B"),
    for_all("less", "A < B"),
    for_all("less_equal", "A <= B"),
    for_all("greater", "A > B"),
    for_all("greater_equal", "A >= B"),
    for_all("where", "A ? B : C"),
};

struct Fold {
  std::string_view reduction;
  std::string_view operation;
  std::string_view identity;
  bool is_for_integers_too;
};

// Only a negative zero can be added to any number without changing its bits.
constexpr std::array folds{
    Fold{"sum", "add", "-0.0", true},
    Fold{"prod", "multiply", "1", true},
    Fold{"min", "minimum", "__builtin_inf()", false},
    Fold{"max", "maximum", "-__builtin_inf()", false},
};

bool is_plain(DType dtype) { return dtype != DType::float16 && !is_complex(dtype); }

std::string_view spell_cast(DType from, DType to) {
  if (to == DType::boolean) return "A != 0";
  if (from == DType::boolean) return "A ? 1 : 0";
  // C leaves a float that is out of an integer's range undefined.
  return is_floating(from) && is_integer(to) ? "" : "A";
}

std::string_view spell(const Op& op, DType typed, DType result) {
  static const std::vector<Spelling> by_op = [] {
    std::vector<Spelling> table(all_ops().size());
    for (const Spelling& spelling : spellings) table[op_named(spelling.name).index] = spelling;
    return table;
  }();
  if (!is_plain(typed) || !is_plain(result)) return {};
  if (op.types == TypeRule::given) return spell_cast(typed, result);
  const Spelling& spelling = by_op[op.index];
  if (typed == DType::boolean) return spelling.for_bools;
  return is_floating(typed) ? spelling.for_floats : spelling.for_integers;
}

}  // namespace

std::string_view helper_functions() {
  return R"(
#define EITHER_IS_ZERO(name, T, Bits)                  \
  static inline int name(T a, T b) {                   \
    union { T value; Bits bits; } x = {a}, y = {b};    \
    const Bits first = x.bits << 1, second = y.bits << 1; \
    return (first < second ? first : second) == 0;     \
  }
EITHER_IS_ZERO(either_is_zerof, float, unsigned)
EITHER_IS_ZERO(either_is_zero, double, unsigned long long)
static inline float if_nanf(float x, float a, float b) { return x != x ? a : b; }
static inline double if_nan(double x, double a, double b) { return x != x ? a : b; }
)";
}

std::string_view c_type(DType dtype) {
  constexpr std::array<std::string_view, dtype_count> names{
      "_Bool",    "signed char", "unsigned char",      "short", "unsigned short", "int",
      "unsigned", "long long",   "unsigned long long", {},      "float",          "double"};
  return names[index_of(dtype)];
}

bool has_expression(const Op& op, DType typed, DType result) {
  return !spell(op, typed, result).empty();
}

const Op* fold_of(const Op& reduction, DType dtype) {
  const auto* const found = std::ranges::find(folds, reduction.name, &Fold::reduction);
  if (found == folds.end() || !is_plain(dtype)) return nullptr;
  return is_floating(dtype) || found->is_for_integers_too ? &op_named(found->operation) : nullptr;
}

std::string_view identity_of(const Op& fold) {
  return std::ranges::find(folds, fold.name, &Fold::operation)->identity;
}

std::string expression(const Op& op, DType typed, DType result,
                       std::span<const std::string> operands) {
  std::string text;
  for (const char letter : spell(op, typed, result)) {
    if (letter >= 'A' && letter <= 'C') {
      text += operands[letter - 'A'];
    } else if (letter == 'F') {
      text += typed == DType::float32 ? "f" : "";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace plait::source

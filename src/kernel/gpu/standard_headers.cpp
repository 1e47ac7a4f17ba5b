#include "kernel/gpu/standard_headers.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "kernel/declarations.h"
#include "kernel/rewriting.h"

namespace plait::kernel {
namespace {

using gpu::Dialect;

struct Name {
  std::string_view name;
  std::string_view meaning;
  std::string_view in_cuda = meaning;

  std::string_view in(Dialect dialect) const {
    return dialect == Dialect::cuda ? in_cuda : meaning;
  }
};

constexpr std::string_view cuda_infinity = "__int_as_float(0x7f800000)";

constexpr auto constants = std::to_array<Name>({
    {"INFINITY", "as_float(0x7f800000)", cuda_infinity},
    {"HUGE_VALF", "as_float(0x7f800000)", cuda_infinity},
    {"HUGE_VAL", "as_float(0x7f800000)", "(double)__int_as_float(0x7f800000)"},
    {"NAN", "as_float(0x7fc00000)", "__int_as_float(0x7fc00000)"},
    {"M_E", "2.718281828459045"},
    {"M_LOG2E", "1.4426950408889634"},
    {"M_LOG10E", "0.4342944819032518"},
    {"M_LN2", "0.6931471805599453"},
    {"M_LN10", "2.302585092994046"},
    {"M_PI", "3.141592653589793"},
    {"M_PI_2", "1.5707963267948966"},
    {"M_PI_4", "0.7853981633974483"},
    {"M_1_PI", "0.3183098861837907"},
    {"M_2_PI", "0.6366197723675814"},
    {"M_2_SQRTPI", "1.1283791670955126"},
    {"M_SQRT2", "1.4142135623730951"},
    {"M_SQRT1_2", "0.7071067811865476"},
    {"FLT_MAX", "0x1.fffffep127f"},
    {"FLT_MIN", "0x1p-126f"},
    {"FLT_EPSILON", "0x1p-23f"},
    {"DBL_MAX", "0x1.fffffffffffffp1023"},
    {"DBL_MIN", "0x1p-1022"},
    {"DBL_EPSILON", "0x1p-52"},
    {"INT8_MAX", "127"},
    {"INT8_MIN", "-128"},
    {"UINT8_MAX", "255"},
    {"INT16_MAX", "32767"},
    {"INT16_MIN", "-32768"},
    {"UINT16_MAX", "65535"},
    {"INT_MAX", "0x7fffffff"},
    {"INT_MIN", "-0x7fffffff - 1"},
    {"UINT_MAX", "0xffffffffU"},
    {"INT32_MAX", "0x7fffffff"},
    {"INT32_MIN", "-0x7fffffff - 1"},
    {"UINT32_MAX", "0xffffffffU"},
    {"INT64_MAX", "0x7fffffffffffffffL"},
    {"INT64_MIN", "-0x7fffffffffffffffL - 1"},
    {"UINT64_MAX", "0xffffffffffffffffUL"},
    {"LLONG_MAX", "0x7fffffffffffffffL"},
    {"LLONG_MIN", "-0x7fffffffffffffffL - 1"},
});

/// In CUDA they are as the toolkit's own headers would repeat them, and as its atomics want them.
constexpr auto integers = std::to_array<Name>({
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned int"},
    {"int64_t", "long", "long long"},
    {"uint64_t", "unsigned long", "unsigned long long"},
});

constexpr auto headers = std::to_array<std::string_view>(
    {"math.h", "cmath", "stdint.h", "cstdint", "stddef.h", "cstddef", "stdlib.h", "cstdlib",
     "stdio.h", "cstdio", "stdbool.h", "float.h", "cfloat", "limits.h", "climits", "limits",
     "algorithm", "utility", "complex"});

/// All of a source's tokens, with those of its directives at the end.
std::vector<Token> all_tokens(std::string_view source) {
  std::vector<Token> tokens = tokenize(source);
  for (const std::vector<Token>& directive : find_directives(source)) {
    tokens.insert(tokens.end(), directive.begin(), directive.end());
  }
  return tokens;
}

bool needs_constant(Tokens tokens, std::string_view name) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (reads(tokens, at, {name, "="}) && token_at(tokens, at + 2) != "=") return false;
  }
  return contains(tokens, name);
}

}  // namespace

bool includes_standard_header(Tokens directive) {
  return reads(directive, 0, {"include", "<"}) && directive.back() == ">" &&
         std::ranges::count(headers, join(directive.subspan(2, directive.size() - 3))) > 0;
}

std::string define_constant(std::string_view name, Dialect dialect) {
  const auto* const found = std::ranges::find(constants, name, &Name::name);
  if (found == constants.end()) return "";
  return concat("#ifndef ", name, "\n#define ", name, " (", found->in(dialect), ")\n#endif\n");
}

std::string define_constants(std::string_view source, Dialect dialect) {
  const std::vector<Token> tokens = all_tokens(source);
  std::string text;
  for (const Name& constant : constants) {
    if (needs_constant(tokens, constant.name)) text += define_constant(constant.name, dialect);
  }
  return text;
}

std::string with_standard_names(std::string_view source, Dialect dialect) {
  std::string text = define_constants(source, dialect);
  const std::vector<Token> tokens = all_tokens(source);
  for (const Name& type : integers) {
    if (!needs_typedef(tokens, type.name)) continue;
    text += concat("typedef ", type.in(dialect), " ", type.name, ";\n");
  }
  Rewriting rewriting(source);
  for (const std::vector<Token>& directive : find_directives(source)) {
    if (includes_standard_header(directive)) rewriting.erase(directive);
  }
  return concat(text, "#line 1 \"", dialect == Dialect::cuda ? "source.cu" : "source.cl", "\"\n",
                rewriting.text());
}

}  // namespace plait::kernel

#include "backend/gpu/elements/functions.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <numbers>
#include <vector>

#include "backend/gpu/elements/definition.h"
#include "base/error.h"
#include "base/text.h"

namespace plait::gpu::elements {
namespace {

struct Constant {
  std::string_view word;
  float single;
  double wide;
};

constexpr Constant constant(std::string_view word, double value) {
  return {word, static_cast<float>(value), value};
}

using Singles = std::numeric_limits<float>;
using Doubles = std::numeric_limits<double>;

constexpr std::array constants{
    constant("PI", std::numbers::pi),
    constant("E", std::numbers::e),
    constant("LN2", std::numbers::ln2),
    constant("LOG2E", std::numbers::log2e),
    constant("LOG10E", std::numbers::log10e),
    Constant{"EPSILON", Singles::epsilon(), Doubles::epsilon()},
    Constant{"SMALLEST_NORMAL", Singles::min(), Doubles::min()},
    Constant{"LARGEST", Singles::max(), Doubles::max()},
    Constant{"FRACTION_BITS", Singles::digits - 1, Doubles::digits - 1},
};

/// The fewest digits that give `value` back, whatever the locale.
std::string digits_of(auto value) {
  std::array<char, 32> text{};
  char* const first = text.data();
  return {first,
          std::to_chars(first, first + text.size(), value, std::chars_format::scientific).ptr};
}

std::string_view unsigned_type(int64_t size) {
  if (size <= 2) return type_name(size == 1 ? DType::uint8 : DType::uint16);
  return type_name(size == 4 ? DType::uint32 : DType::uint64);
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_';
}

/// The name, call or number that `text` starts with, or else its first character.
std::string_view first_token(std::string_view text) {
  const bool is_number = is_digit(text[0]);
  size_t size = 1;
  if (is_in_word(text[0]) || text[0] == '@' || text[0] == '$') {
    while (size < text.size() && (is_in_word(text[size]) || (is_number && text[size] == '.'))) {
      ++size;
    }
  }
  return text.substr(0, size);
}

const Definition* find_definition(std::string_view name, DType dtype, Dialect dialect) {
  const DTypes other_dialect = dialect == Dialect::cuda ? in_opencl : in_cuda;
  for (const Definitions family :
       {arithmetic_definitions(), cast_definitions(), complex_definitions(), logic_definitions(),
        part_definitions(), real_definitions()}) {
    for (const Definition& definition : family) {
      const bool fits = (definition.dtypes & (set_of(dtype) | other_dialect)) == set_of(dtype);
      if (fits && definition.name == name) return &definition;
    }
  }
  return nullptr;
}

std::string signature_of(const Op& op, DType dtype) {
  std::string parameters = op.types == TypeRule::select ? "Truth a" : "T a";
  if (op.arity > 1) parameters += ", T b";
  if (op.arity > 2) parameters += ", T c";
  return concat(type_name(op.kernel_types[index_of(dtype)]->result), "(", parameters, ")");
}

/// The function's text, with its words yet to be replaced.
std::string outline(const Definition& definition, std::string_view name, DType dtype) {
  std::string head = definition.signature.empty() ? signature_of(op_named(definition.name), dtype)
                                                  : std::string(definition.signature);
  head.insert(head.find('('), concat(" ", name));
  if (definition.body.starts_with('\n')) return concat(head, " {", definition.body, "\n}\n");
  return concat(head, " { return ", definition.body, "; }\n");
}

std::string require(ElementSource& source, std::string_view name, DType dtype);

std::string translate(ElementSource& source, std::string_view token, DType dtype) {
  const DType real = real_dtype(widened(dtype));
  const bool is_single = real == DType::float32;
  if (token[0] == '@') return require(source, token.substr(1), dtype);
  if (token[0] == '$') return require(source, token.substr(1), real);
  if (token == "T") return std::string(type_name(dtype));
  if (token == "R") return std::string(type_name(real));
  if (token == "U") return std::string(unsigned_type(itemsize(real)));
  if (token == "W") return std::string(unsigned_type(std::max<int64_t>(itemsize(real), 4)));
  if (token == "Truth") return std::string(type_name(DType::boolean));
  if (token == "BITS") return std::to_string(8 * itemsize(real));
  if (token == "INFINITY") return require(source, "infinity", real) + "()";
  if (token == "NAN") return require(source, "nan", real) + "()";
  if (const auto* const found = std::ranges::find(constants, token, &Constant::word);
      found != constants.end()) {
    return is_single ? digits_of(found->single) + "f" : digits_of(found->wide);
  }
  const bool has_point = is_digit(token[0]) && token.find('.') != std::string_view::npos;
  return concat(token, has_point && is_single ? "f" : "");
}

std::string require(ElementSource& source, std::string_view name, DType dtype) {
  std::string full_name = concat(name, "_", dtype);
  if (source.defines(full_name)) return full_name;

  const Definition* definition = find_definition(name, dtype, source.dialect());
  PLAIT_INVARIANT(definition != nullptr);
  const std::string words = outline(*definition, full_name, dtype);
  std::string text = "FUNCTION ";
  for (std::string_view rest = words; !rest.empty();) {
    const std::string_view token = first_token(rest);
    text += translate(source, token, dtype);
    rest.remove_prefix(token.size());
  }
  source.define(full_name, text);
  return full_name;
}

}  // namespace

std::string_view type_name(DType dtype) {
  // `long` has 64 bits in OpenCL, and in CUDA on every system that plait runs on.
  constexpr std::array<std::string_view, dtype_count> names{
      "unsigned char", "signed char",  "unsigned char", "short",         "unsigned short",
      "int",           "unsigned int", "long",          "unsigned long", "float",
      "float",         "double",       "float2",        "double2"};
  return names[index_of(dtype)];
}

bool has_function(std::string_view name, DType dtype) {
  return find_definition(name, dtype, Dialect::cuda) != nullptr &&
         find_definition(name, dtype, Dialect::opencl) != nullptr;
}

std::string call(ElementSource& source, std::string_view name, DType dtype,
                 std::span<const std::string> operands) {
  std::string list;
  for (const std::string& operand : operands) list += concat(list.empty() ? "" : ", ", operand);
  return concat(require(source, name, dtype), "(", list, ")");
}

std::string call(ElementSource& source, std::string_view name, DType dtype,
                 std::initializer_list<std::string_view> operands) {
  return call(source, name, dtype, std::vector<std::string>(operands.begin(), operands.end()));
}

}  // namespace plait::gpu::elements

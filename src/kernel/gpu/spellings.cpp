#include "kernel/gpu/spellings.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "base/text.h"
#include "kernel/tokens.h"

namespace plait::kernel {
namespace {

using Form = CType::Form;

/// Those with a number after them are vectors.
constexpr auto elements = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"char", "signed char"},
    {"uchar", "unsigned char"},
    {"short", "short"},
    {"ushort", "unsigned short"},
    {"int", "int"},
    {"uint", "unsigned"},
    {"long", "long"},
    {"ulong", "unsigned long"},
    {"float", "float"},
    {"double", "double"},
    // OpenCL lacks the rest, or vectors of them.
    {"half", "_Float16"},
    {"__half", "_Float16"},
    {"longlong", "long"},
    {"ulonglong", "unsigned long"},
});
constexpr size_t opencl_element_count = 10;

constexpr std::array<int, 5> vector_lengths{2, 3, 4, 8, 16};

/// A type as C would have it, and how many of that it holds.
std::pair<std::string, int> in_c(const std::string& words) {
  for (const auto& [name, meaning] : elements) {
    if (words == name && name != "char") return {std::string(meaning), 1};
    for (const int lanes : vector_lengths) {
      if (words == concat(name, lanes)) return {std::string(meaning), lanes};
    }
  }
  if (words == "cuComplex" || words == "cuFloatComplex") return {"float", 2};
  if (words == "cuDoubleComplex") return {"double", 2};
  const bool is_from_toolkit = words.starts_with("cuda::std::") || words.starts_with("thrust::");
  if (is_from_toolkit && words.ends_with("::complex<float>")) return {"float _Complex", 1};
  if (is_from_toolkit && words.ends_with("::complex<double>")) return {"double _Complex", 1};
  return {words, 1};
}

/// Where the last group in parentheses opens. `text` ends with it.
size_t last_group(std::string_view text) {
  size_t at = text.size();
  for (int depth = 0; at-- > 0;) {
    depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  return at;
}

std::vector<std::string> split_types(std::string_view list) {
  std::vector<std::string> types(list.empty() ? 0 : 1);
  int depth = 0;
  for (const char letter : list) {
    if (letter == '<' || letter == '(') ++depth;
    if (letter == '>' || letter == ')') --depth;
    if (letter == ',' && depth == 0) {
      types.emplace_back();
    } else if (letter != ' ' || !types.back().empty()) {
      types.back() += letter;
    }
  }
  return types;
}

}  // namespace

CType parse_gpu_type(std::string_view text, gpu::Dialect dialect) {
  std::vector<Token> words;
  std::string shape;  // The stars and qualifiers, which follow the words.
  for (const Token& token : tokenize(text)) {
    const bool is_opencl = dialect == gpu::Dialect::opencl;
    if (is_opencl && token.is_one_of({"__constant", "constant"})) {
      shape += " const";
    } else if (token.is_one_of(
                   {"*", "const", "volatile", "restrict", "__restrict", "__restrict__"})) {
      shape += concat(" ", token.text);
    } else if (!token.is_one_of(
                   {"__global", "global", "__private", "private", "__grid_constant__"})) {
      words.push_back(token);
    }
  }
  const auto [element, lanes] = in_c(join(words));
  CType type = parse_type(concat(element, shape, " name"));
  if (type.form == Form::view) type = {};
  if (type.form == Form::pointer) type.lanes = lanes;
  if (type.form == Form::value && lanes > 1) {
    type = lanes == 2 ? parse_type(concat(element, " _Complex")) : CType();
  }
  type.text = text;
  return type;
}

bool is_local_pointer(std::string_view type) {
  const std::vector<Token> tokens = tokenize(type);
  return contains(tokens, "__local") || contains(tokens, "local");
}

std::vector<std::string> opencl_spellings(bool has_float64) {
  std::vector<std::string> values{"signed char"};
  for (const auto& [name, meaning] : std::span(elements).first(opencl_element_count)) {
    if (name == "double" && !has_float64) continue;
    values.emplace_back(name);
    for (const int lanes : vector_lengths) values.push_back(concat(name, lanes));
  }
  std::vector<std::string> spellings = values;
  values.insert(values.end(), {"void", "bool", "half"});
  for (const char* const space : {"__global", "__global const", "__global volatile", "__constant",
                                  "__constant const", "__local", "__local volatile"}) {
    for (const std::string& value : values) spellings.push_back(concat(space, " ", value, "*"));
  }
  return spellings;
}

Symbol read_demangled(std::string_view text) {
  const size_t open = text.ends_with(')') ? last_group(text) : std::string_view::npos;
  if (open == std::string_view::npos) return {std::string(text)};
  std::string_view name = text.substr(0, open);
  for (const std::string_view prefix : {"void ", "(anonymous namespace)::"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return {std::string(name), split_types(text.substr(open + 1, text.size() - open - 2))};
}

Symbol read_symbol(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol};
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), release);
  return text ? read_demangled(text.get()) : Symbol{symbol};
}

}  // namespace plait::kernel

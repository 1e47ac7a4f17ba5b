#include "kernel/prototype.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "kernel/declarations.h"

namespace plait::kernel {
namespace {

using Form = CType::Form;

static_assert(sizeof(long) == sizeof(int64_t) && sizeof(size_t) == sizeof(int64_t));

constexpr std::string_view has_std_complex = "defined _GLIBCXX_COMPLEX || defined _LIBCPP_COMPLEX";

/// The first of each dtype is the one that views are made of.
constexpr auto basics = std::to_array<BasicType>({
    {"void", std::nullopt},
    {"_Bool", DType::boolean, "!defined __cplusplus"},
    {"bool", DType::boolean, "defined __cplusplus"},
    {"signed char", DType::int8},
    {"unsigned char", DType::uint8},
    {"char", std::is_signed_v<char> ? DType::int8 : DType::uint8},
    {"short", DType::int16},
    {"unsigned short", DType::uint16},
    {"int", DType::int32},
    {"unsigned", DType::uint32},
    {"long", DType::int64},
    {"unsigned long", DType::uint64},
    {"long long", DType::int64},
    {"unsigned long long", DType::uint64},
    {"_Float16", DType::float16, "defined __FLT16_MAX__"},
    {"float", DType::float32},
    {"double", DType::float64},
    {"float _Complex", DType::complex64},
    {"double _Complex", DType::complex128},
    {"std::complex<float>", DType::complex64, has_std_complex},
    {"std::complex<double>", DType::complex128, has_std_complex},
});

constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"signed", "int"},
    {"signed short", "short"},
    {"signed long", "long"},
    {"signed long long", "long long"},
    {"size_t", "unsigned long"},
    {"uintptr_t", "unsigned long"},
    {"ssize_t", "long"},
    {"ptrdiff_t", "long"},
    {"intptr_t", "long"},
    {"float complex", "float _Complex"},
    {"double complex", "double _Complex"},
    {"__GFORTRAN_FLOAT_COMPLEX", "float _Complex"},
    {"__GFORTRAN_DOUBLE_COMPLEX", "double _Complex"},
});

/// The type that `words` name, which have no qualifier or star among them.
CType named_type(std::string_view words) {
  if (words.starts_with(view_prefix)) {
    const std::optional<DType> dtype = parse_dtype(words.substr(view_prefix.size()));
    return {dtype ? Form::view : Form::unknown, dtype};
  }
  if (words.ends_with(" int")) words.remove_suffix(std::string_view(" int").size());
  for (const auto& [synonym, meaning] : synonyms) {
    if (words == synonym) words = meaning;
  }
  const auto basic = std::ranges::find(basics, words, &BasicType::spelling);
  if (basic != basics.end()) return {Form::value, basic->dtype, false, words == "char"};
  if (words.ends_with("_t")) words.remove_suffix(std::string_view("_t").size());
  const std::optional<DType> dtype = parse_dtype(words);
  return {dtype ? Form::value : Form::unknown, dtype};
}

CType parse_declared(std::string_view name, const std::string& text) {
  CType type = parse_type(text);
  if (type.form != Form::unknown) return type;
  throw TypeError(name, ": '", text, "' is not a type that plait can pass. Write a number's type, ",
                  "such as 'int64_t', or a pointer, such as 'const float*'.");
}

CType merge(std::string_view name, CType found, CType declared) {
  if (found.form == Form::unknown) return declared;
  const bool are_pointers = found.form == Form::pointer && declared.form == Form::pointer;
  if (are_pointers && !found.dtype) {
    declared.is_const = found.is_const;
    return declared;
  }
  const bool agree = are_pointers ? !declared.dtype || found.accepts(*declared.dtype)
                                  : found.form == declared.form && found.dtype == declared.dtype;
  if (agree) return found;
  throw TypeError(name, ": '", declared, "' was declared where the source has '", found, "'");
}

void check_can_call(std::string_view name, const Prototype& prototype) {
  if (prototype.result.form != Form::value) {
    throw TypeError(name, " must return a number or void. If its result is laid out as a number ",
                    "is, say which with ret_type=.");
  }
  for (const CType& type : prototype.parameters) {
    if (type.form != Form::unknown && (type.dtype || type.form == Form::pointer)) continue;
    throw TypeError(name, " takes '", type, "', but plait can pass only numbers, pointers to ",
                    "numbers, and views. Declare a pointer to anything else as 'void*' in ",
                    "args_type=.");
  }
}

}  // namespace

bool CType::accepts(DType given) const {
  if (lanes % 2 == 0 && is_complex(given)) return real_dtype(given) == dtype;
  return !dtype || given == *dtype || (is_char && is_integer(given) && itemsize(given) == 1);
}

std::string describe(const CType& type) {
  if (!type.text.empty()) return type.text;
  if (type.form == Form::unknown) return "an unknown type";
  return concat(type.is_const ? "const " : "", type.form == Form::view ? view_prefix : "",
                type.dtype ? plait::describe(*type.dtype) : "void",
                type.form == Form::value ? "" : "*");
}

std::span<const BasicType> basic_types() { return basics; }

CType parse_type(std::string_view text) {
  const std::string unnamed = read_parameter(tokenize(text)).type;
  std::vector<Token> words;
  int stars = 0;
  bool is_const = false;
  for (const Token& token : tokenize(unnamed)) {
    if (token == "*") {
      ++stars;
    } else if (token == "const") {
      is_const = is_const || stars == 0;
    } else if (!token.is_one_of({"volatile", "restrict", "__restrict", "__restrict__"})) {
      words.push_back(token);
    }
  }
  CType type = named_type(join(words));
  if (stars > 1 || (stars == 0 && type.form == Form::view)) type.form = Form::unknown;
  if (stars == 1 && type.form == Form::value) type.form = Form::pointer;
  type.is_const = is_const && stars == 1;
  type.text = text;
  return type;
}

Prototype reconcile(std::string_view name, std::optional<Prototype> found,
                    const DeclaredTypes& declared) {
  if (!found && !declared.parameters) {
    throw TypeError("the prototype of ", name, " can't be read from any source. Declare it with ",
                    "args_type= and ret_type=.");
  }
  Prototype prototype = found ? *std::move(found)
                              : Prototype{declared.result ? CType() : CType{Form::value},
                                          std::vector<CType>(declared.parameters->size())};
  if (declared.parameters) {
    std::vector<CType>& types = prototype.parameters;
    if (types.size() != declared.parameters->size()) {
      throw TypeError(name, ": args_type has ", declared.parameters->size(),
                      " entries, but the source has ", types.size(), " parameters");
    }
    for (size_t i = 0; i < types.size(); ++i) {
      types[i] = merge(name, types[i], parse_declared(name, (*declared.parameters)[i]));
    }
  }
  if (prototype.result.form != Form::value) prototype.result = {};
  if (declared.result) {
    prototype.result = merge(name, prototype.result, parse_declared(name, *declared.result));
  }
  check_can_call(name, prototype);
  return prototype;
}

}  // namespace plait::kernel

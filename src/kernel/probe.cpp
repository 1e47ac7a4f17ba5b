#include "kernel/probe.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace plait::kernel {
namespace {

using compile::Language;

/// A probe's code for a type is `1 + shape_count * index + shape`, or 0 if it knows no such type.
/// The index counts through the basic types, and then through a view for each dtype.
enum Shape : uint8_t { value, pointer, const_pointer, shape_count };

constexpr std::string_view symbol_prefix = "plait_probe_";

/// How a probe's table begins. The code of the result follows, and then those of the parameters.
struct TableHead {
  void* address;
  int is_confirmed;
  int parameter_count;
};

// Every name in these has a prefix, because the source's macros are still defined.
constexpr std::string_view common_macros = R"(
#define PLAIT_SHAPES(t, e, first) (PLAIT_SAME(t, e) ? first \
  : PLAIT_SAME(t, e*) || PLAIT_SAME(t, volatile e*) ? first + 1 \
  : PLAIT_SAME(t, const e*) || PLAIT_SAME(t, const volatile e*) ? first + 2 : 0)
#define PLAIT_VISIBLE __attribute__((visibility("default")))
struct plait_absent;
)";

constexpr std::string_view c_helpers = R"(
#define PLAIT_SAME(a, b) __builtin_types_compatible_p(a, b)
)";

constexpr std::string_view cpp_helpers = R"(
#define PLAIT_SAME(a, b) __is_same(a, b)
template <class plait_R, class... plait_A> struct PLAIT_VISIBLE plait_table {
  plait_R (*plait_address)(plait_A...);
  int plait_codes[3 + sizeof...(plait_A)];
};
template <class plait_R, class... plait_A>
constexpr plait_table<plait_R, plait_A...> plait_table_of(plait_R (*plait_f)(plait_A...)) {
  return {plait_f, {1, int(sizeof...(plait_A)), PLAIT_CODE(plait_R), PLAIT_CODE(plait_A)...}};
}
)";

std::string view_name(DType dtype) { return concat(view_prefix, dtype); }

std::vector<DType> views_in(Tokens source) {
  std::vector<DType> dtypes;
  for (int index = 0; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    if (contains(source, view_name(dtype))) dtypes.push_back(dtype);
  }
  return dtypes;
}

std::string define_view(DType dtype) {
  std::string text;
  for (const BasicType& element : basic_types()) {
    if (element.dtype != dtype) continue;
    text +=
        concat(text.empty() ? "#if " : "#elif ", element.condition, "\ntypedef struct { ",
               element.spelling, "* data; long ndim; const long* shape; const long* strides; } ",
               view_name(dtype), ";\n");
  }
  return text + "#endif\n";
}

/// Including <stdint.h> would fix the C library's feature macros before the source can set them.
std::string define_integers(Tokens source) {
  static constexpr std::array<std::array<std::string_view, 2>, 10> types{{
      {"int8_t", "INT8"},
      {"uint8_t", "UINT8"},
      {"int16_t", "INT16"},
      {"uint16_t", "UINT16"},
      {"int32_t", "INT32"},
      {"uint32_t", "UINT32"},
      {"int64_t", "INT64"},
      {"uint64_t", "UINT64"},
      {"size_t", "SIZE"},
      {"ptrdiff_t", "PTRDIFF"},
  }};
  std::string text;
  for (const auto& type : types) {
    if (!needs_typedef(source, type[0])) continue;
    text += concat("typedef __", type[1], "_TYPE__ ", type[0], ";\n");
  }
  return text;
}

/// Defines PLAIT_CODE, which gives the code of a type.
std::string define_codes(Tokens source) {
  std::string types;
  std::string sum = "0";
  const auto add = [&](std::string_view type, size_t index) {
    sum += concat(" + PLAIT_SHAPES(t, ", type, ", ", 1 + shape_count * index, ")");
  };
  size_t index = 0;
  for (const BasicType& basic : basic_types()) {
    const std::string name = concat("plait_type_", index);
    types += concat("#if ", basic.condition, "\n__extension__ typedef ", basic.spelling, " ", name,
                    ";\n#else\ntypedef struct plait_absent ", name, ";\n#endif\n");
    add(name, index++);
  }
  for (const DType dtype : views_in(source)) add(view_name(dtype), index + index_of(dtype));
  return concat(types, "#define PLAIT_CODE(t) (", sum, ")\n");
}

/// C can't take a function's type apart, so this builds one from the text and compares the two.
std::string c_probe(const Declaration& function) {
  const std::string& name = function.name;
  const std::string result = concat("plait_result_of_", name);
  // A matrix parameter is coded as a pointer to its elements, but that is not its type.
  const bool has_matrix =
      std::ranges::any_of(function.parameters, [](const auto& each) { return each.brackets > 1; });
  std::string types;
  std::string arguments;
  std::string codes = concat("PLAIT_CODE(", result, ")");
  for (const Declaration::Parameter& parameter : function.parameters) {
    const char* const comma = types.empty() ? "" : ", ";
    const std::string type = concat("__typeof__(", parameter.type, ")");
    types += concat(comma, has_matrix ? parameter.text : type);
    arguments += concat(comma, parameter.brackets > 1 ? "0" : concat("*(", type, "*)0"));
    codes += concat(", PLAIT_CODE(", type, ")");
  }
  const size_t count = function.parameters.size();
  return concat("typedef __typeof__((", name, ")(", arguments, ")) ", result, ";\n",
                "PLAIT_VISIBLE const struct { void (*plait_address)(void); int plait_codes[",
                3 + count, "]; } ", symbol_prefix, name, " = {(void (*)(void))", name,
                ", {PLAIT_SAME(__typeof__(", name, "), ", result, "(",
                types.empty() ? "void" : types, ")), ", count, ", ", codes, "}};\n");
}

std::string cpp_probe(const Declaration& function) {
  const std::string table = concat("plait_table_of(&::", function.name, ")");
  return concat("extern \"C\" PLAIT_VISIBLE const decltype(", table, ") ", symbol_prefix,
                function.name, " = ", table, ";\n");
}

CType decode(int code) {
  using Form = CType::Form;
  if (code == 0) return {};
  const size_t index = (code - 1) / shape_count;
  const int shape = (code - 1) % shape_count;
  if (index >= basic_types().size()) {
    return {shape == value ? Form::unknown : Form::view,
            static_cast<DType>(index - basic_types().size()), shape == const_pointer};
  }
  const BasicType& basic = basic_types()[index];
  return {shape == value ? Form::value : Form::pointer, basic.dtype, shape == const_pointer,
          basic.spelling == "char"};
}

}  // namespace

std::string prelude_for(Tokens source) {
  std::string text = define_integers(source);
  for (const DType dtype : views_in(source)) text += define_view(dtype);
  // As a system header it may repeat a typedef of the C library's, whatever the flags.
  return text.empty() ? text : concat("#pragma GCC system_header\n", text);
}

std::string probes_for(Tokens source, Language language, std::span<const Declaration> functions) {
  const bool is_c = language == Language::c;
  std::string text =
      concat("\n", common_macros, define_codes(source), is_c ? c_helpers : cpp_helpers);
  for (const Declaration& function : functions) {
    text += is_c ? c_probe(function) : cpp_probe(function);
  }
  return text;
}

std::optional<Finding> read_probe(const SharedLibrary& library, const Declaration& function) {
  const std::string symbol = concat(symbol_prefix, function.name);
  if (!library.has(symbol)) return std::nullopt;
  const auto* const head = static_cast<const TableHead*>(library.address_of(symbol));
  if (head->is_confirmed == 0) return Finding{head->address, std::nullopt};

  const int* const codes = reinterpret_cast<const int*>(head + 1);
  Prototype prototype{decode(codes[0]), {}};
  for (int i = 0; i < head->parameter_count; ++i) {
    CType& type = prototype.parameters.emplace_back(decode(codes[1 + i]));
    if (std::ssize(function.parameters) == head->parameter_count) {
      type.text = function.parameters[i].text;
    }
  }
  return Finding{head->address, std::move(prototype)};
}

}  // namespace plait::kernel

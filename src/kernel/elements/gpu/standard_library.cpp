#include "kernel/elements/gpu/standard_library.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "kernel/elements/gpu/standard_text.h"

namespace plait::kernel {
namespace {

using gpu::Dialect;
using gpu::ElementSource;

enum class Domain : uint8_t {
  reals,    ///< Integers become the widest real type.
  numbers,  ///< Integers stay.
  complex,  ///< As `reals`, in a source that has complex numbers.
};

/// Functions of `x`, `y` and `z`, which are first given a common type. In the texts, `$` is that
/// type, or that of its parts, and `@` is the function's name.
struct Group {
  std::string_view names;  ///< Each has a space on both sides.
  int arity;
  std::string_view body;
  std::string_view result = "$";
  Domain domain = Domain::reals;
  std::string_view on_complex = {};  ///< Its body there, if no operation of the table will do.
};

constexpr auto groups = std::to_array<Group>({
    {" exp exp2 exp10 expm1 log log2 log10 log1p logb sqrt cbrt sin cos tan asin acos atan sinh "
     "cosh tanh asinh acosh atanh erf erfc tgamma lgamma floor ceil trunc round rint fabs ",
     1, "@(x)"},
    {" nearbyint ", 1, "rint(x)"},
    {" lround llround ", 1, "(long)round(x)", "long"},
    {" lrint llrint ", 1, "(long)rint(x)", "long"},
    {" isnan isinf isfinite signbit ", 1, "@(x) != 0", "bool"},
    {" pow atan2 hypot fmod fmin fmax fdim copysign remainder nextafter ", 2, "@(x, y)"},
    {" ldexp scalbn ", 2, "ldexp(x, (int)y)"},
    {" fma ", 3, "fma(x, y, z)"},
    {" abs labs llabs ", 1, "x > 0 ? x : 0 - x", "$", Domain::numbers},
    {" min ", 2, "y < x ? y : x", "$", Domain::numbers},
    {" max ", 2, "x < y ? y : x", "$", Domain::numbers},
    {" clamp ", 3, "x < y ? y : z < x ? z : x", "$", Domain::numbers},
    {" conj ", 1, "x", "$", Domain::complex},
    {" real ", 1, "x", "$", Domain::complex, "PLAIT_REAL(x)"},
    {" imag ", 1, "0", "$", Domain::complex, "PLAIT_IMAG(x)"},
    {" arg ", 1, "atan2(($)0, x)", "$", Domain::complex, "atan2(PLAIT_IMAG(x), PLAIT_REAL(x))"},
    {" norm ", 1, "x * x", "$", Domain::complex,
     "PLAIT_REAL(x) * PLAIT_REAL(x) + PLAIT_IMAG(x) * PLAIT_IMAG(x)"},
    {" polar ", 2, "plait_join(x * cos(y), x * sin(y))", "PLAIT_COMPLEX($)", Domain::complex},
});

constexpr std::array<std::string_view, 3> parameter_names{"x", "y", "z"};

const Group* group_of(std::string_view name) {
  const auto* const found = std::ranges::find_if(groups, [&](const Group& group) {
    return group.names.find(concat(" ", name, " ")) != std::string_view::npos;
  });
  return found != groups.end() ? found : nullptr;
}

/// "exp" for "expf", and otherwise the name itself.
std::string_view generic_name(std::string_view name) {
  if (group_of(name) != nullptr || !name.ends_with('f')) return name;
  const Group* const group = group_of(name.substr(0, name.size() - 1));
  return group != nullptr && group->domain == Domain::reals ? name.substr(0, name.size() - 1)
                                                            : name;
}

std::string filled_in(std::string_view text, std::string_view type, std::string_view name = {}) {
  std::string result;
  for (const char& letter : text) {
    result += letter == '$' ? type : letter == '@' ? name : std::string_view(&letter, 1);
  }
  return result;
}

/// `pattern` for each parameter, whose name stands for `@`.
std::string for_each_parameter(int arity, std::string_view pattern, std::string_view separator) {
  std::string text;
  for (int i = 0; i < arity; ++i) {
    text += concat(i > 0 ? separator : "", filled_in(pattern, "$", parameter_names[i]));
  }
  return text;
}

/// The table's operation that is a standard function of complex numbers, if there is one.
const Op* complex_operation(std::string_view name) {
  if (name == "fabs" || name == "round" || name == "rint") return nullptr;
  const Op* const operation = find_op(name);
  const bool is_defined = operation != nullptr && operation->family == Family::elementwise &&
                          operation->kernel_types[index_of(DType::complex64)].has_value();
  return is_defined ? operation : nullptr;
}

class Definer {
 public:
  Definer(ElementSource& source, const StandardNeeds& needs) : source_(source), needs_(needs) {
    if (needs.has_float64) reals_.push_back(DType::float64);
    integers_ = {"int", "unsigned", "long", "unsigned long"};
    if (is_cuda()) integers_.insert(integers_.end(), {"long long", "unsigned long long"});
  }

  void define_basics() {
    std::string text = concat(is_cuda() ? cuda_basics : opencl_basics, common_basics);
    for (const std::string_view integer : integers_) {
      text += concat("PLAIT_OVERLOAD ", source_.computed_type(reals_.back()), " plait_inexact(",
                     integer, " x) { return x; }\n");
    }
    for (const DType real : reals_) {
      text += filled_in("PLAIT_OVERLOAD $ plait_inexact($ x) { return x; }\n",
                        source_.computed_type(real));
    }
    source_.define("plait_basics", text);
  }

  void define_complex() {
    source_.define("plait_complex", is_cuda() ? cuda_complex : opencl_complex);
    for (const DType real : reals_) {
      const std::string part = source_.computed_type(real);
      const std::string whole = source_.computed_type(complex_of(real));
      source_.define(concat("plait_complex ", real), filled_in(complex_basics, part, whole));
      define_by_operation("multiply", op<"multiply">(), real);
      define_by_operation("divide", op<"divide">(), real);
      if (is_cuda()) continue;
      source_.define(concat("plait_complex_operators ", real),
                     filled_in(opencl_complex_operators, part, real == DType::float32 ? "s" : "d"));
    }
  }

  void define_function(std::string_view name) {
    const std::string_view generic = generic_name(name);
    const Group& group = *group_of(generic);
    define_overloads(generic, group);
    if (needs_.has_complex) define_complex_overloads(generic, group);

    const char* const promoted = group.domain == Domain::numbers ? "+(@)" : "plait_inexact(@)";
    const std::string type =
        name != generic
            ? "float"
            : concat("PLAIT_TYPE_OF(", for_each_parameter(group.arity, promoted, " + "), ")");
    const bool needs_cast = name != generic || group.arity > 1;
    source_.define(
        concat("plait_std_", name),
        concat("#define plait_std_", name, "(", for_each_parameter(group.arity, "@", ", "),
               ") plait_typed_", generic, "(",
               filled_in(for_each_parameter(group.arity, needs_cast ? "($)(@)" : promoted, ", "),
                         type),
               ")\n"));
  }

 private:
  bool is_cuda() const { return source_.dialect() == Dialect::cuda; }

  static DType complex_of(DType real) {
    return real == DType::float32 ? DType::complex64 : DType::complex128;
  }

  void define_overload(std::string_view name, int arity, std::string_view parameter,
                       std::string_view result, std::string_view body, std::string_view type) {
    const std::string text = concat("PLAIT_OVERLOAD ", result, " plait_typed_@(",
                                    for_each_parameter(arity, concat(parameter, " @"), ", "),
                                    ") { return ", body, "; }\n");
    source_.define(concat("plait_typed_", name, " ", filled_in(parameter, type)),
                   filled_in(text, type, name));
  }

  void define_overloads(std::string_view name, const Group& group) {
    const auto define = [&](std::string_view type) {
      define_overload(name, group.arity, "$", group.result, group.body, type);
    };
    for (const DType real : reals_) define(source_.computed_type(real));
    if (group.domain == Domain::numbers) std::ranges::for_each(integers_, define);
  }

  void define_complex_overloads(std::string_view name, const Group& group) {
    for (const DType real : reals_) {
      if (!group.on_complex.empty()) {
        define_overload(name, group.arity, "PLAIT_COMPLEX($)", "$", group.on_complex,
                        source_.computed_type(real));
      } else if (const Op* const operation = complex_operation(name)) {
        define_by_operation(name, *operation, real);
      }
    }
  }

  void define_by_operation(std::string_view name, const Op& operation, DType real) {
    const DType dtype = complex_of(real);
    const DType result = operation.kernel_types[index_of(dtype)]->result;
    const std::array operands{from_snippet(dtype, "x"), from_snippet(dtype, "y")};
    const std::string value =
        source_.expression(operation, dtype, result, std::span(operands).first(operation.arity));
    define_overload(name, operation.arity, "PLAIT_COMPLEX($)",
                    is_complex(result) ? "PLAIT_COMPLEX($)" : source_.computed_type(result),
                    to_snippet(result, value), source_.computed_type(real));
  }

  ElementSource& source_;
  const StandardNeeds& needs_;
  std::vector<DType> reals_{DType::float32};
  std::vector<std::string_view> integers_;
};

}  // namespace

bool is_standard_function(std::string_view name, bool has_complex) {
  const Group* const group = group_of(generic_name(name));
  return group != nullptr && (has_complex || group->domain != Domain::complex);
}

bool is_numeric_limit(std::string_view name) {
  return common_basics.find(concat("#define plait_limit_", name, "(")) != std::string_view::npos;
}

void define_standard_library(ElementSource& source, const StandardNeeds& needs) {
  Definer definer(source, needs);
  definer.define_basics();
  if (needs.has_complex) definer.define_complex();
  for (const std::string& name : needs.functions) definer.define_function(name);
}

std::string to_snippet(DType dtype, std::string_view value) {
  return concat(is_complex(dtype) ? "plait_to_snippet(" : "(", value, ")");
}

std::string from_snippet(DType dtype, std::string_view value) {
  return concat(is_complex(dtype) ? "plait_from_snippet(" : "(", value, ")");
}

}  // namespace plait::kernel

#include "kernel/elements/operations.h"

#include <algorithm>
#include <array>
#include <map>

#include "backend/cpu/custom_op.h"
#include "backend/cpu/native.h"
#include "backend/source/expressions.h"
#include "base/host.h"
#include "base/text.h"
#include "compile/build.h"
#include "compile/digest.h"
#include "kernel/elements/loops.h"

namespace plait::kernel {
namespace {

using cpu::CustomOp;
using Variable = Scope::Variable;

struct Function {
  std::string_view in_c;
  std::string_view operation;
};

/// The C library's functions for which plait has vector code.
constexpr std::array<Function, 18> functions{{
    {"exp", "exp"},
    {"exp2", "exp2"},
    {"expm1", "expm1"},
    {"log", "log"},
    {"log2", "log2"},
    {"log10", "log10"},
    {"log1p", "log1p"},
    {"sin", "sin"},
    {"cos", "cos"},
    {"tan", "tan"},
    {"asin", "arcsin"},
    {"acos", "arccos"},
    {"atan", "arctan"},
    {"sinh", "sinh"},
    {"cosh", "cosh"},
    {"tanh", "tanh"},
    {"erf", "erf"},
    {"erfc", "erfc"},
}};

std::vector<Function> functions_in(const Snippet& snippet) {
  std::vector<Function> found;
  std::ranges::copy_if(functions, std::back_inserter(found), [&](const Function& function) {
    return snippet.mentions(function.in_c) || snippet.mentions(concat(function.in_c, "f"));
  });
  return found;
}

std::string type_name(DType dtype) {
  if (dtype == DType::boolean) return "bool";
  if (is_complex(dtype)) return concat("complex<", source::c_type(real_dtype(dtype)), ">");
  return std::string(source::c_type(computed_type(dtype)));
}

bool has_complex(const Scope& scope) {
  return std::ranges::any_of(scope.types, is_complex, &Scope::Type::dtype) ||
         std::ranges::any_of(scope.variables, is_complex, &Variable::dtype);
}

std::string context_of(const Snippet& snippet, const Scope& scope) {
  const bool needs_complex = has_complex(scope) || snippet.mentions("complex");
  return concat(environment_source,
                needs_complex ? "#include <complex>\nusing std::complex;\n" : "",
                "#line 1 \"preamble\"\n", snippet.setting().preamble, "\n#line 1 \"<plait>\"\n");
}

/// A function of the scope's variables that have values.
struct Definition {
  Definition(const Snippet& snippet, const Scope& scope, std::string_view result) {
    std::string parameters;
    std::string locals;
    for (const Variable& variable : scope.variables) {
      const std::string type = variable.is_extent ? "PlaitExtent" : type_name(variable.dtype);
      const std::string declaration = concat(type, " ", variable.name);
      (variable.value ? parameters : locals) +=
          variable.value ? concat(parameters.empty() ? "" : ", ", declaration)
                         : concat(declaration, "{};\n");
    }
    for (const Scope::Type& type : scope.types)
      text += concat("typedef ", type_name(type.dtype), " ", type.name, ";\n");
    // In the loop, `continue` ends an element.
    text +=
        concat("static inline __attribute__((always_inline)) auto plait_element(", parameters,
               ") {\n", locals, "do {\n#line 1 \"", snippet.part(), "\"\n", snippet.statements(),
               "\n;\n#line 1 \"<plait>\"\n} while (false);\nreturn ", result, ";\n}\n");
    const std::string space = concat("plait_snippets::s", compile::digest_of(text));
    text = concat("namespace ", space, " {\n", text, "}\n");
    function = concat(space, "::plait_element");
  }

  std::string text;
  std::string function;
};

Cost cost_of(const Snippet& snippet) {
  if (snippet.mentions("for") || snippet.mentions("while")) return Cost::scalar;
  return functions_in(snippet).empty() ? Cost::division : Cost::transcendental;
}

struct Compiled {
  SharedLibrary library;
  std::string name;
  CustomOp op;
};

/// Compiles `code` in a snippet's context, unless that has been done, and has `link` fill in its
/// op.
const CustomOp& compile_once(const Snippet& snippet, const Scope& scope, std::string_view code,
                             FunctionRef<void(CustomOp&, const SharedLibrary&)> link) {
  const Setting& setting = snippet.setting();
  const std::vector<Function> called = functions_in(snippet);
  compile::Recipe recipe{
      .source = concat(context_of(snippet, scope), loops_source, functions_source),
      .language = compile::Language::cpp,
      .flags = cpu::kernel_flags(compile::Language::cpp)};
  for (size_t i = 0; i < called.size(); ++i)
    recipe.source += concat("PLAIT_FUNCTION(", called[i].in_c, ", ", 2 * i, ")\n");
  recipe.source += code;
  recipe.flags.insert(recipe.flags.end(), setting.options.begin(), setting.options.end());

  static auto& known = *new std::map<std::string, Compiled>;
  const std::string key = concat(setting.name, compile::digest_of(recipe.source),
                                 compile::digest_of_list(recipe.flags));
  if (const auto found = known.find(key); found != known.end()) return found->second.op;

  std::optional<SharedLibrary> library;
  run_unlocked([&] { library.emplace(compile::build_library(recipe).library); });
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a build that fails throws
  Compiled made{std::move(*library), setting.name, {}};
  auto* slot = static_cast<cpu::Kernel*>(made.library.address_of("plait_functions"));
  for (const Function& function : called) {
    for (const DType dtype : {DType::float32, DType::float64})
      *slot++ = cpu::elementwise_kernel(op_named(function.operation), dtype);
  }
  made.op.index = CustomOp::unlisted;
  made.op.cost = cost_of(snippet);
  link(made.op, made.library);
  Compiled& kept = known.try_emplace(key, std::move(made)).first->second;
  kept.op.name = kept.name;
  return kept.op;
}

template <class Pointer>
void link_to(Pointer& pointer, const SharedLibrary& library, const std::string& symbol) {
  pointer = reinterpret_cast<Pointer>(library.address_of(symbol));
}

}  // namespace

const Op& operation_from(const Snippet& snippet, const Scope& scope, std::string_view result) {
  const Definition definition(snippet, scope, result);
  std::string rows;
  int arity = 0;
  for (const Variable& variable : scope.variables) {
    if (!variable.value) continue;
    rows += concat(", Row<", type_name(variable.dtype), ">(tiles[", ++arity, "], row, columns)");
  }
  const std::string code =
      concat(definition.text, "namespace plait_loops {\n",
             "extern \"C\" void plait_kernel(const Tile* tiles, Index rows, Index columns) {\n",
             "for (Index row = 0; row < rows; ++row) run_row<", definition.function,
             ">(tiles[0], row, columns", rows, ");\n}\n}\n");
  return compile_once(snippet, scope, code, [&](CustomOp& op, const SharedLibrary& library) {
    op.family = Family::elementwise;
    op.arity = arity;
    link_to(op.kernel, library, "plait_kernel");
    if (has_complex(scope) || !functions_in(snippet).empty() || !snippet.setting().options.empty())
      return;
    op.function = definition.function;
    op.context = context_of(snippet, scope);
    op.definition = definition.text;
  });
}

const Op& reduction_from(const Snippet& combine, const Snippet& identity, const Scope& scope) {
  const Variable& result = scope.variables.back();
  const Definition step(combine, scope, result.name);
  const Definition start(identity, {scope.types, {result}}, result.name);
  const std::string code = concat(
      step.text, start.text, "namespace plait_loops {\n", "typedef Fold<", type_name(result.dtype),
      ", ", step.function, ", ", start.function, ", ", cpu::reduction_block, "> Steps;\n", R"c(
extern "C" void plait_start(char* a, Index n) { Steps::start(a, n); }
extern "C" void plait_merge(char* a, const char* b, Index n) { Steps::merge(a, b, n); }
extern "C" void plait_across(const Tile* t, Index m, Index n) { Steps::across(t, m, n); }
extern "C" void plait_down(const Tile* t, Index m, Index n) { Steps::down(t, m, n); }
})c");
  const Op& on_elements = operation_from(combine, scope, result.name);
  return compile_once(combine, scope, code, [&](CustomOp& op, const SharedLibrary& library) {
    op.family = Family::reduction;
    op.arity = 1;
    op.combine = &on_elements;
    op.reducer.accumulator_size = itemsize(result.dtype);
    link_to(op.reducer.start, library, "plait_start");
    link_to(op.reducer.merge, library, "plait_merge");
    link_to(op.reducer.across, library, "plait_across");
    link_to(op.reducer.down, library, "plait_down");
  });
}

}  // namespace plait::kernel

#include "kernel/elements/operations.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "backend/cpu/custom_op.h"
#include "backend/cpu/loops/native.h"
#include "base/host.h"
#include "base/text.h"
#include "compile/build.h"
#include "compile/digest.h"
#include "kernel/elements/calls.h"
#include "kernel/elements/loops.h"
#include "kernel/elements/raw_loop.h"
#include "kernel/elements/wording.h"

namespace plait::kernel {
namespace {

using cpu::CustomOp;
using Role = Scope::Role;
using Variable = Scope::Variable;

std::string raw_element(const Variable& variable) {
  return concat(variable.role == Role::raw ? "const " : "", type_name(variable.dtype));
}

std::string declared_type(const Variable& variable) {
  if (variable.is_raw()) return concat("PlaitRaw<", raw_element(variable), ">");
  return variable.role == Role::extent ? "PlaitExtent" : type_name(variable.dtype);
}

/// A function of the scope's variables that have values.
struct Definition {
  /// With `calls`, it is a template whose first parameter is `_calls`.
  Definition(const Snippet& snippet, const Scope& scope, std::string_view result,
             const Calls& calls = {}) {
    const bool has_calls = !calls.operations.empty();
    std::string parameters = has_calls ? "_Calls _calls" : "";
    std::string locals;
    std::string returned;
    for (const Variable& variable : scope.variables) {
      const std::string named = concat(declared_type(variable), " ", variable.name);
      (variable.value ? parameters : locals) +=
          variable.value ? concat(parameters.empty() ? "" : ", ", named) : concat(named, "{};\n");
      if (variable.name == result) returned = declared_type(variable);
    }
    const std::string head = concat(has_calls ? "template <class _Calls> " : "",
                                    "static inline __attribute__((always_inline)) ", returned,
                                    " plait_element(", parameters, ")");
    text =
        concat(typedefs_of(scope), head, " {\n", locals,
               as_one_element(snippet.part(), has_calls ? calls.statements : snippet.statements()),
               "return ", result, ";\n}\n");
    const std::string space = concat("plait_snippets::s", compile::digest_of(text));
    declaration = concat("namespace ", space, " {\n", head, ";\n}\n");
    text = concat("namespace ", space, " {\n", text, "}\n");
    function = concat(space, "::plait_element");
  }

  std::string declaration;
  std::string text;
  std::string function;
};

/// Whether it can share a file with others. Its macros and declarations would change their meaning.
bool can_be_inlined(const Snippet& snippet, const Scope& scope) {
  return snippet.setting().preamble.empty() && snippet.setting().options.empty() &&
         !snippet.mentions("define") && !snippet.mentions("undef") &&
         !snippet.mentions("include") && !has_complex(snippet, scope);
}

/// The user's text comes last, so that its macros can't reach into `entries`.
compile::Recipe recipe_for(const Snippet& snippet, const Scope& scope, std::string_view entries,
                           std::string_view definitions) {
  const Setting& setting = snippet.setting();
  compile::Recipe recipe{
      .source = concat(environment_source, has_complex(snippet, scope) ? complex_source : "",
                       loops_source),
      .language = compile::Language::cpp,
      .flags = cpu::kernel_flags(compile::Language::cpp)};
  recipe.source += concat(entries, typedefs_of(scope), "#line 1 \"preamble\"\n", setting.preamble,
                          "\n#line 1 \"<plait>\"\n", definitions);
  // Without this, the preamble's functions are not inlined, and the loop is not vectorised.
  recipe.flags.emplace_back("-fno-semantic-interposition");
  recipe.flags.insert(recipe.flags.end(), setting.options.begin(), setting.options.end());
  return recipe;
}

struct Compiled {
  SharedLibrary library;
  std::string name;
  std::shared_ptr<const Op> op = {};

  template <class Pointer>
  void link(Pointer& pointer, const std::string& symbol) const {
    pointer = reinterpret_cast<Pointer>(library.address_of(symbol));
  }
};

void supply_functions(const Calls& calls, const SharedLibrary& library) {
  auto* slot = static_cast<cpu::Kernel*>(library.address_of("plait_functions"));
  for (const Op* operation : calls.operations) {
    for (const DType dtype : {DType::float32, DType::float64})
      *slot++ = cpu::elementwise_kernel(*operation, dtype);
  }
}

/// Builds a recipe, unless that has been done, and has `make` turn it into an operation.
const Op& compile_once(const Snippet& snippet, const compile::Recipe& recipe,
                       FunctionRef<std::shared_ptr<const Op>(const Compiled&)> make) {
  static auto& known = *new std::map<std::string, Compiled>;
  const std::string& name = snippet.setting().name;
  const std::string key =
      concat(name, compile::digest_of(recipe.source), compile::digest_of_list(recipe.flags));
  if (!known.contains(key)) {
    std::optional<SharedLibrary> library;
    run_unlocked([&] { library.emplace(compile::build_library(recipe).library); });
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a build that fails throws
    known.try_emplace(key, Compiled{std::move(*library), name});
  }
  Compiled& kept = known.at(key);
  if (!kept.op) kept.op = make(kept);
  return *kept.op;
}

std::shared_ptr<CustomOp> custom_op(const Snippet& snippet, const Compiled& compiled, Family family,
                                    size_t arity) {
  const auto op = std::make_shared<CustomOp>();
  op->name = compiled.name;
  op->index = CustomOp::unlisted;
  op->cost = cost_of(snippet);
  op->family = family;
  op->arity = static_cast<int>(arity);
  return op;
}

/// The kernel that has `runner` do each row, with one argument from each source.
std::string kernel_entry(std::string_view runner, std::span<const std::string> sources) {
  std::string arguments;
  for (const std::string& source : sources) arguments += concat(", ", source);
  return concat("namespace plait_loops {\n",
                "extern \"C\" __attribute__((flatten)) void plait_kernel(const Tile* tiles, Index "
                "rows, Index columns) {\n",
                "for (Index row = 0; row < rows; ++row) ", runner, "(tiles[0], row, columns",
                arguments, ");\n}\n}\n");
}

std::string entry_by(std::string_view runner, const Definition& definition,
                     std::span<const std::string> sources) {
  return definition.declaration +
         kernel_entry(concat(runner, "<", definition.function, ">"), sources);
}

std::string entry_in_passes(const Calls& calls, const Definition& definition,
                            std::span<const std::string> sources) {
  return concat("#define PLAIT_CALLS ", calls.operations.size(), passes_source,
                definition.declaration, "struct PlaitElement {\n",
                "template <class... X> static auto compute(X... x) { return ", definition.function,
                "(x...); }\n};\n", kernel_entry("run_in_passes<PlaitElement>", sources));
}

std::string row_source(const Variable& variable, size_t tile) {
  return concat("Row<", type_name(variable.dtype), ">(tiles[", tile, "], row, columns)");
}

std::string raw_loop_source(const Variable& variable, size_t tile) {
  if (variable.role == Role::position) return concat("Position{tiles[", tile, "].pitch}");
  if (variable.is_raw()) return concat("Whole<", raw_element(variable), ">(tiles[", tile, "])");
  return row_source(variable, tile);
}

}  // namespace

const Op& operation_from(const Snippet& snippet, const Scope& scope, std::string_view result) {
  const Calls calls = find_calls(snippet);
  const bool has_calls = !calls.operations.empty();
  const Definition definition(snippet, scope, result, calls);
  std::vector<std::string> sources;
  for (const Variable& variable : scope.variables) {
    if (variable.value) sources.push_back(row_source(variable, sources.size() + 1));
  }
  const std::string entry = has_calls ? entry_in_passes(calls, definition, sources)
                                      : entry_by("run_row", definition, sources);
  const compile::Recipe recipe = recipe_for(snippet, scope, entry, definition.text);
  return compile_once(snippet, recipe, [&](const Compiled& compiled) -> std::shared_ptr<const Op> {
    const auto op = custom_op(snippet, compiled, Family::elementwise, sources.size());
    compiled.link(op->kernel, "plait_kernel");
    if (has_calls) supply_functions(calls, compiled.library);
    if (has_calls || !can_be_inlined(snippet, scope)) return op;
    op->function = definition.function;
    op->context = environment_source;
    op->definition = definition.text;
    return op;
  });
}

const Op& raw_loop_from(const Snippet& snippet, const Scope& scope, std::string_view result) {
  const Definition definition(snippet, scope, result);
  RawLoop::Body body{.cost = cost_of(snippet)};
  std::vector<std::string> sources;
  for (const Variable& variable : scope.variables) {
    if (!variable.value) continue;
    if (variable.name == result && variable.is_raw()) body.result = sources.size();
    body.roles.push_back(variable.role);
    sources.push_back(raw_loop_source(variable, sources.size() + 1));
  }
  const char* const runner = body.runs_in_order() ? "run_in_order" : "run_row";
  const compile::Recipe recipe = recipe_for(
      snippet, scope, concat(raw_source, entry_by(runner, definition, sources)), definition.text);
  return compile_once(snippet, recipe, [&](const Compiled& compiled) -> std::shared_ptr<const Op> {
    compiled.link(body.kernel, "plait_kernel");
    return std::make_shared<RawLoop>(compiled.name, body);
  });
}

const Op& reduction_from(const Snippet& combine, const Snippet& identity, const Scope& scope) {
  const Variable& result = scope.variables.back();
  const Definition step(combine, scope, result.name);
  const Definition start(identity, {scope.types, {result}}, result.name);
  const std::string entries =
      concat(step.declaration, start.declaration, "namespace plait_loops {\ntypedef Fold<",
             type_name(result.dtype), ", ", step.function, ", ", start.function, ", ",
             cpu::reduction_block, "> Steps;\n", R"c(
extern "C" void plait_start(char* a, Index n) { Steps::start(a, n); }
extern "C" void plait_merge(char* a, const char* b, Index n) { Steps::merge(a, b, n); }
extern "C" void plait_across(const Tile* t, Index m, Index n) { Steps::across(t, m, n); }
extern "C" void plait_down(const Tile* t, Index m, Index n) { Steps::down(t, m, n); }
}
)c");
  const Op& on_elements = operation_from(combine, scope, result.name);
  const compile::Recipe recipe = recipe_for(combine, scope, entries, step.text + start.text);
  return compile_once(combine, recipe, [&](const Compiled& compiled) -> std::shared_ptr<const Op> {
    const auto op = custom_op(combine, compiled, Family::reduction, 1);
    op->combine = &on_elements;
    op->reducer.accumulator_size = itemsize(result.dtype);
    compiled.link(op->reducer.start, "plait_start");
    compiled.link(op->reducer.merge, "plait_merge");
    compiled.link(op->reducer.across, "plait_across");
    compiled.link(op->reducer.down, "plait_down");
    return op;
  });
}

}  // namespace plait::kernel

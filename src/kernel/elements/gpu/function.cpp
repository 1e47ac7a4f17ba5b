#include "kernel/elements/gpu/function.h"

#include <algorithm>

#include "base/text.h"
#include "compile/compiler.h"
#include "compile/digest.h"
#include "kernel/elements/gpu/translation.h"
#include "kernel/elements/wording.h"

namespace plait::kernel {
namespace {

using Role = Scope::Role;
using Variable = Scope::Variable;

/// Enough digits of a digest that no two snippets will share them.
constexpr size_t label_digits = 20;

/// The snippet shares a compilation with its neighbours, so only its macros can be honoured.
std::string macros_of(std::span<const std::string> options) {
  std::string text;
  for (size_t i = 0; i < options.size(); ++i) {
    if (!options[i].starts_with("-D")) continue;
    const std::string macro =
        options[i] == "-D" && i + 1 < options.size() ? options[++i] : options[i].substr(2);
    const size_t equals = macro.find('=');
    text += concat("#define ", macro.substr(0, equals), " ",
                   equals == std::string::npos ? "1" : macro.substr(equals + 1), "\n");
  }
  return text;
}

std::string declare(const Variable& variable) {
  const std::string count = concat("int64_t plait_size_", variable.name);
  if (variable.role == Role::extent) return count;
  const std::string type = type_name(variable.dtype);
  if (!variable.is_raw()) return concat(type, " ", variable.name);
  return concat("PLAIT_RAW ", variable.role == Role::raw ? "const " : "", type, "* ", variable.name,
                ", ", count);
}

std::string source_of(const Snippet& snippet, const Scope& scope, std::string_view result,
                      const DeviceFunction::Additions& additions) {
  std::string parameters;
  std::string locals;
  std::string returned = "void";
  for (const Variable& variable : scope.variables) {
    if (variable.value) parameters += concat(parameters.empty() ? "" : ", ", declare(variable));
    if (!variable.value) locals += concat(declare(variable), "{};\n");
    if (variable.name == result && !variable.is_raw()) returned = type_name(variable.dtype);
  }
  const Setting& setting = snippet.setting();
  return concat(macros_of(setting.options), typedefs_of(scope), additions.declarations,
                "#line 1 \"preamble\"\n", setting.preamble, "\n#line 1 \"<plait>\"\n;\n",
                "__device__ inline ", returned, " plait_element(", parameters, additions.parameters,
                ") {\n", locals, as_one_element(snippet.part(), additions.statements), "return ",
                returned == "void" ? "" : result, ";\n}\n");
}

}  // namespace

DeviceFunction::DeviceFunction(const gpu::Traits& traits, const Snippet& snippet,
                               const Scope& scope, std::string_view result,
                               const Additions* additions)
    : kernel_name_(snippet.setting().name) {
  const std::string source =
      source_of(snippet, scope, result,
                additions != nullptr ? *additions : Additions{"", "", snippet.statements()});
  label_ = concat("plait_", compile::digest_of(source).substr(0, label_digits));
  TranslationOptions options{traits.dialect, label_, has_complex(snippet, scope), {}};
  for (const Variable& variable : scope.variables) {
    if (variable.is_raw() || variable.role == Role::extent) options.sized.insert(variable.name);
  }
  Translation translation = translate(source, options);
  name_ = translation.qualifier + "plait_element";
  text_ = std::move(translation.text);
  needs_ = {std::move(translation.functions), options.has_complex, traits.has_float64};
}

std::string DeviceFunction::call(gpu::ElementSource& source,
                                 std::span<const std::string> arguments) const {
  define_standard_library(source, needs_);
  source.define(label_, text_);
  std::string list;
  for (const std::string& argument : arguments) list += concat(list.empty() ? "" : ", ", argument);
  return concat(name_, "(", list, ")");
}

void DeviceFunction::explaining_errors(FunctionRef<void()> compile) const {
  try {
    compile();
  } catch (const compile::CompileError& error) {
    std::string message = error.what();
    for (const std::string& added :
         {label_ + "_", label_ + "::", std::string("plait_std_"), std::string("plait_typed_")}) {
      for (size_t at = 0; (at = message.find(added, at)) != std::string::npos;) {
        message.erase(at, added.size());
      }
    }
    throw compile::CompileError(kernel_name_, ": ", message);
  }
}

}  // namespace plait::kernel

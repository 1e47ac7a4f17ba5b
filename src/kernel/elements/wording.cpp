#include "kernel/elements/wording.h"

#include <algorithm>

#include "backend/source/expressions.h"
#include "base/text.h"
#include "kernel/elements/calls.h"

namespace plait::kernel {

std::string type_name(DType dtype) {
  if (dtype == DType::boolean) return "bool";
  if (is_complex(dtype)) return concat("complex<", source::c_type(real_dtype(dtype)), ">");
  return std::string(source::c_type(computed_type(dtype)));
}

bool has_complex(const Snippet& snippet, const Scope& scope) {
  return snippet.mentions("complex") ||
         std::ranges::any_of(scope.types, is_complex, &Scope::Type::dtype) ||
         std::ranges::any_of(scope.variables, is_complex, &Scope::Variable::dtype);
}

std::string typedefs_of(const Scope& scope) {
  std::string text;
  for (const Scope::Type& type : scope.types)
    text += concat("typedef ", type_name(type.dtype), " ", type.name, ";\n");
  return text;
}

std::string as_one_element(std::string_view part, std::string_view statements) {
  return concat("do {\n#line 1 \"", part, "\"\n", statements,
                "\n;\n#line 1 \"<plait>\"\n} while (false);\n");
}

Cost cost_of(const Snippet& snippet) {
  if (snippet.mentions("for") || snippet.mentions("while")) return Cost::scalar;
  return find_calls(snippet).operations.empty() ? Cost::division : Cost::transcendental;
}

}  // namespace plait::kernel

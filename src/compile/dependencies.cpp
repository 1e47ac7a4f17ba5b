#include "compile/dependencies.h"

#include "compile/files.h"

namespace plait::compile {

std::vector<std::string> parse_dependencies(std::string_view rule) {
  const size_t colon = rule.find(": ");
  if (colon == std::string_view::npos) return {};

  std::string names;
  for (size_t i = colon + 1; i < rule.size() && rule[i] != '\n'; ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\\n") {
      names += '\0';
      ++i;
    } else if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      names += rule[++i];
    } else {
      names += rule[i] == ' ' ? '\0' : rule[i];
    }
  }
  return split(names, '\0');
}

}  // namespace plait::compile

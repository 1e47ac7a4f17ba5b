#include "compile/environment.h"

#include <unistd.h>

#include "base/text.h"

namespace plait::compile {

Environment Environment::current() {
  Environment copy;
  for (char** item = environ; item != nullptr && *item != nullptr; ++item) {
    copy.assignments_.emplace_back(*item);
  }
  return copy;
}

std::string Environment::get(std::string_view name) const {
  const std::string prefix = concat(name, "=");
  for (const std::string& assignment : assignments_) {
    if (assignment.starts_with(prefix)) return assignment.substr(prefix.size());
  }
  return {};
}

void Environment::set(std::string_view name, std::string_view value) {
  const std::string prefix = concat(name, "=");
  std::erase_if(assignments_, [&](const std::string& old) { return old.starts_with(prefix); });
  assignments_.push_back(concat(prefix, value));
}

}  // namespace plait::compile

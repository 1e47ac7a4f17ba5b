/// Reads the rule for `make` in which a compiler lists the files that it read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plait::compile {

/// The names after the colon of the first rule, with their escapes undone.
std::vector<std::string> parse_dependencies(std::string_view rule);

}  // namespace plait::compile

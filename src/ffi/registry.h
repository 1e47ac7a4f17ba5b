/// The process's functions by name. Any thread may use it, during static initialisation too.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ffi/function.h"

namespace plait {

/// Lists a function under its own name. Raises ValueError if that is taken, unless `override`.
void register_function(Function function, bool override = false);

std::optional<Function> find_function(std::string_view name);

/// Raises ValueError if there is none.
Function get_function(std::string_view name);

/// In alphabetical order.
std::vector<std::string> list_functions();

}  // namespace plait

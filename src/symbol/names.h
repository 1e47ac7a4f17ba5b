/// The names of nodes.
#pragma once

#include <string>
#include <string_view>

namespace plait::sym {

/// Raises ValueError, calling it `role`, unless it is UTF-8 and not empty.
void check_name(std::string_view role, std::string_view name);

/// `stem` with a number that it has not had in this process.
std::string automatic_name(const std::string& stem);

/// Keeps `automatic_name` from giving this one. Weights are named after their layers, so a new
/// layer that took the name of a loaded one would share its weights.
void reserve_name(std::string_view operation, std::string_view name);

}  // namespace plait::sym

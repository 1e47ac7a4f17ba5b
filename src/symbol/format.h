/// A symbol as versioned JSON. docs/symbol-format.md is the specification.
#pragma once

#include <string>
#include <string_view>

#include "symbol/symbol.h"

namespace plait::sym {

inline constexpr std::string_view format_name = "plait.symbol";

/// What is written. Every earlier version must stay readable.
inline constexpr int format_version = 1;

/// Raises ValueError rather than write what `from_json` would refuse as too large.
std::string to_json(const Symbol& symbol);

/// Runs no operation. Raises ValueError for anything wrong with the text.
SymbolRef from_json(std::string_view text);

/// Raises ValueError if the text is beyond symbol/limits.h. It allocates nothing.
void check_json_size(std::string_view text);

}  // namespace plait::sym

/// Symbols from formulas such as "tanh(w * x + b)".
#pragma once

#include <string_view>

#include "symbol/building.h"

namespace plait::sym {

/// The grammar is part of Python's, with its precedence: numbers, names, arithmetic, bitwise and
/// comparison operators, tuples, lists, and calls of operations. Other names become variables, and
/// a tuple at the top is a group. Raises ValueError, saying where, for anything else.
///
/// Each node gets the `prefix` and `attributes` of `scope`.
SymbolRef parse(std::string_view formula, const CallOptions& scope = {});

/// Whether a symbol is a size, or arithmetic on sizes. As in Python, operators on those and on
/// numbers give numbers, so `x / (size(x) - 1)` keeps the dtype of `x`.
bool gives_number(const Symbol& symbol);

}  // namespace plait::sym

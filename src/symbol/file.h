/// A model in one file: safetensors, with the graph's JSON in its metadata. Errors are as in
/// io/safetensors.h.
#pragma once

#include <string_view>

#include "io/file.h"
#include "symbol/run.h"
#include "symbol/symbol.h"

namespace plait::sym {

struct Model {
  SymbolRef symbol;
  Bindings parameters;
};

/// Replaces the file atomically. Raises ValueError for a parameter whose shape its variable
/// declares otherwise.
void save(const io::Path& path, const Symbol& symbol, const Bindings& parameters);

/// Runs no operation.
Model load(const io::Path& path);

}  // namespace plait::sym

/// From source to a loaded library, by way of the disk cache. It is thread-safe and needs no engine
/// lock. Inside `run_unlocked`, an interrupt stops the compiler.
#pragma once

#include <optional>
#include <string>

#include "base/shared_library.h"
#include "compile/process.h"
#include "compile/recipe.h"

namespace plait::compile {

struct Build {
  SharedLibrary library;

  /// What the compiler printed. The cache has that only if the recipe keeps it.
  std::string messages;

  /// The compiler and the recipe's flags. It is empty if the library came from the cache.
  std::string command = {};
};

/// Raises CompileError if there is no compiler or it fails, and RuntimeError if the library can't
/// be loaded. Where the cache can't be used, it warns once and compiles in a temporary folder.
Build build_library(const Recipe& recipe, Priority priority = Priority::normal);

/// What some other compiler, such as a GPU's, has made, under the digest of all that went into it.
/// Where the cache can't be used, these warn once and do nothing.
std::optional<std::string> find_binary(const std::string& key, const Environment& environment);
void store_binary(const std::string& key, const std::string& binary,
                  const Environment& environment);

/// Loads a library, and undoes any change that this makes to the floating-point mode, as one linked
/// with -ffast-math does.
SharedLibrary load_library(const std::string& path);

}  // namespace plait::compile

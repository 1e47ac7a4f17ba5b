/// All that decides what a compilation makes, and the cache key that stands for it.
#pragma once

#include <string>
#include <vector>

#include "compile/compiler.h"
#include "compile/environment.h"

namespace plait::compile {

struct Recipe {
  std::string source{};
  Language language = Language::c;

  /// As for `find_compiler`.
  std::string compiler{};

  /// These go before the source on the command line, and the link flags after it. The compiler
  /// runs in the process's working folder, and is always given -shared and -fPIC.
  std::vector<std::string> flags{};
  std::vector<std::string> link_flags{};

  /// A header that is included first, so that the source keeps its line numbers.
  std::string prelude{};

  /// Whether what the compiler prints is cached too.
  bool keeps_messages = false;

  Environment environment = Environment::current();
};

/// What compiled code is for.
struct Platform {
  std::string version;    ///< plait's.
  std::string processor;  ///< A digest of its model and instruction sets.

  /// The caller holds the guard.
  static const Platform& current();
};

/// A digest of the platform, the compiler, the flags and the source. It leaves
/// out included files, since only the compiler can tell which they are. The caller holds the guard.
std::string key_of(const Recipe& recipe, const Compiler& compiler,
                   const Platform& platform = Platform::current());

}  // namespace plait::compile

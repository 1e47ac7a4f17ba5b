/// Finds a compiler, and tells one from another without running it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "compile/environment.h"

namespace plait::compile {

enum class Language : uint8_t { c, cpp, fortran };

/// There is no compiler, or it refused the source.
struct CompileError : RuntimeError {
  using RuntimeError::RuntimeError;
};

struct Compiler {
  /// The program's path, and any arguments that came with its name.
  std::vector<std::string> command;

  /// A digest that changes when the compiler is replaced, or would search other folders.
  std::string identity;
};

/// Takes `choice` if it is not empty, else the language's variable (CC, CXX or FC), else the first
/// of the usual names on the PATH. The first two may hold arguments, as in "ccache gcc", with
/// quotes around any that holds a space. Raises CompileError if there is no such program.
Compiler find_compiler(Language language, std::string_view choice, const Environment& environment);

/// A file name that tells a compiler the language.
std::string_view source_name(Language language);

}  // namespace plait::compile

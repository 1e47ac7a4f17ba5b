/// Has the compiler say what a function's types are, so that typedefs and macros mean what they do
/// in the source. A *probe* is code that follows the source and leaves the answer in the library.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "compile/compiler.h"
#include "kernel/declarations.h"
#include "kernel/prototype.h"

namespace plait::kernel {

/// What goes before a source: the views and the standard integer types that it names.
std::string prelude_for(Tokens source);

/// What goes after it, to probe the given functions. For C++ only their names matter.
std::string probes_for(Tokens source, compile::Language language,
                       std::span<const Declaration> functions);

struct Finding {
  void* address;

  /// Nothing if the function's real type is not the one that was read from the source.
  std::optional<Prototype> prototype;
};

/// Nothing if the library has no probe for the function.
std::optional<Finding> read_probe(const SharedLibrary& library, const Declaration& function);

}  // namespace plait::kernel

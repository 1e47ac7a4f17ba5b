/// Finds the functions in C or C++ source. This is only a reading of the text, which macros can
/// mislead: kernel/probe.h has the compiler confirm it.
#pragma once

#include <string>
#include <vector>

#include "kernel/tokens.h"

namespace plait::kernel {

struct Declaration {
  struct Parameter {
    std::string text;  ///< As written.
    std::string type;  ///< Without the name, and with any brackets turned into one star.
    int brackets = 0;
  };

  std::string name;
  std::string result = {};  ///< All that comes before the name.
  std::vector<Parameter> parameters = {};

  bool is_private = false;  ///< It is static, inline or a template, and so has no symbol.

  /// Whether the compiler is sure to see this, the only definition, and its parameters are plain.
  bool is_certain = false;
};

/// Definitions and prototypes outside any class or namespace, in the order of the source.
std::vector<Declaration> find_declarations(Tokens source);

Declaration::Parameter read_parameter(Tokens tokens);

/// Whether a source names a type, and has no `typedef` or `using` that defines it.
bool needs_typedef(Tokens source, std::string_view type);

}  // namespace plait::kernel

/// Runs the compiler once, to turn a recipe into a shared library in a workspace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/process.h"
#include "compile/recipe.h"
#include "compile/workspace.h"

namespace plait::compile {

struct Compilation {
  Path library;

  /// Warnings and the like, in which the source goes by its `source_name`.
  std::string messages;

  /// The headers that were included and the files that the flags name. It is nothing, and the
  /// library must not be cached, if the compiler didn't say or one of them changed meanwhile.
  std::optional<std::vector<std::string>> inputs;
};

/// Raises CompileError if the compiler fails, but `filesystem_error` if the workspace is to blame.
/// The caller holds the guard.
Compilation run_compiler(const Compiler& compiler, const Recipe& recipe, const Workspace& workspace,
                         Priority priority);

}  // namespace plait::compile

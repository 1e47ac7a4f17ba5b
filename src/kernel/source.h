/// A user's source: how it is compiled, and what its functions' prototypes are. These functions
/// need the engine lock, and release it while a compiler runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/build.h"
#include "kernel/probe.h"

namespace plait::kernel {

class Source {
 public:
  /// The recipe's flags are added to plait's own, and so override them.
  explicit Source(compile::Recipe recipe);

  /// Raises CompileError, with a message about nothing but the user's own text.
  compile::Build build() const;

  /// The function's address in `library`, which `build` made, and its prototype if the compiler can
  /// confirm one. Raises ValueError if there is no such function.
  Finding find(const SharedLibrary& library, const std::string& name) const;

 private:
  compile::Build build_with_probes(std::span<const Declaration> functions) const;
  std::optional<Prototype> probe_apart(const std::string& name) const;
  std::optional<Prototype> ask_fortran_compiler(const std::string& name) const;
  [[noreturn]] void fail_to_find(const std::string& name) const;

  compile::Recipe recipe_;
  std::vector<Declaration> declarations_;
};

}  // namespace plait::kernel

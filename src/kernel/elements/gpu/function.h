/// A snippet as a function in a GPU's source.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "backend/gpu/gpu.h"
#include "kernel/elements/gpu/standard_library.h"
#include "kernel/elements/snippet.h"

namespace plait::kernel {

/// Its parameters are the scope's variables that have values. A raw one is a pointer and a count.
class DeviceFunction {
 public:
  /// How a loop over raw arrays changes the function, in C++.
  struct Additions {
    std::string declarations;
    std::string parameters;  ///< Each begins with a comma.
    std::string statements;  ///< In place of the snippet's own.
  };

  DeviceFunction(const gpu::Traits& traits, const Snippet& snippet, const Scope& scope,
                 std::string_view result, const Additions* additions = nullptr);

  /// The same for the same text, in every process.
  const std::string& label() const { return label_; }

  bool has_float64() const { return needs_.has_float64; }

  /// Adds the function to `source`, and returns a call of it.
  std::string call(gpu::ElementSource& source, std::span<const std::string> arguments) const;

  /// Runs `compile`, and leaves the user's own names in its CompileError.
  void explaining_errors(FunctionRef<void()> compile) const;

 private:
  std::string kernel_name_;
  std::string label_;
  std::string name_;
  std::string text_;
  StandardNeeds needs_;
};

}  // namespace plait::kernel

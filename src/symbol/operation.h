/// The registered functions that a symbol may call.
///
/// Those are the pure ones among `op.*`. A graph names its operations, and may come from anyone's
/// file, so it must not be able to reach any other function of the registry.
#pragma once

#include <plait/ffi/function.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plait::sym {

struct Parameter {
  enum class Takes : uint8_t { option, array, arrays, subgraph };

  std::string name;
  Takes takes;
  std::optional<ffi::Any> default_value;
};

/// It lives as long as the process.
struct Operation {
  std::string name;  ///< Without "op.".
  ffi::Function function;
  std::vector<Parameter> parameters;
  bool gives_list;  ///< Whether each item of its result is an output.

  std::optional<int> find(std::string_view parameter) const;

  /// Raises TypeError, listing the parameters, if there is none of that name.
  int position_of(std::string_view parameter) const;
};

// Both need the engine lock, as does all else in this folder.

/// Null unless `op.<name>` is registered and pure.
const Operation* find_operation(std::string_view name);

/// Raises ValueError where `find_operation` gives null.
const Operation& operation_named(std::string_view name);

}  // namespace plait::sym

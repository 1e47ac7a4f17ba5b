/// The C++ that stands for a snippet's scope, and what its text tells, on any device.
#pragma once

#include <string>
#include <string_view>

#include "kernel/elements/snippet.h"

namespace plait::kernel {

/// The type in which a snippet computes with a dtype.
std::string type_name(DType dtype);

/// Defines the scope's letters.
std::string typedefs_of(const Scope& scope);

/// A block in which `continue` ends the element, and whose lines count from the start of `part`.
std::string as_one_element(std::string_view part, std::string_view statements);

bool has_complex(const Snippet& snippet, const Scope& scope);
Cost cost_of(const Snippet& snippet);

}  // namespace plait::kernel

/// GPUs' compilers have none of C's headers. This stands in for the parts that kernels count on.
#pragma once

#include <string>
#include <string_view>

#include "backend/gpu/traits.h"
#include "kernel/tokens.h"

namespace plait::kernel {

/// Whether a directive includes a header such as <math.h> or <cstdint>.
bool includes_standard_header(Tokens directive);

/// Defines the constants that a source uses and doesn't define, such as M_PI and INT_MAX.
std::string define_constants(std::string_view source, gpu::Dialect dialect);

/// Defines one of them, unless it is defined. Empty for any other name.
std::string define_constant(std::string_view name, gpu::Dialect dialect);

/// A library's source without those headers, and with their constants and integer types in front.
std::string with_standard_names(std::string_view source, gpu::Dialect dialect);

}  // namespace plait::kernel

/// Values and signatures in words, for errors.
#pragma once

#include <plait/c_api.h>

#include <string>
#include <string_view>

namespace plait::ffi {

/// As "scale(x: float, factor: float = 2) -> float".
std::string describe_signature(const PlaitSignature& signature);

/// As "argument 2 ('factor')".
std::string describe_argument(const PlaitSignature& signature, int32_t index);

/// A type's name without its width or its parts: "int" for "int32 | None".
std::string_view family_of(std::string_view type);

}  // namespace plait::ffi

/// Values and signatures in words, for errors.
#pragma once

#include <plait/c_api.h>

#include <string>

namespace plait::ffi {

/// As "scale(x: float, factor: float = 2) -> float".
std::string describe_signature(const PlaitSignature& signature);

/// As "argument 2 ('factor')".
std::string describe_argument(const PlaitSignature& signature, int32_t index);

}  // namespace plait::ffi

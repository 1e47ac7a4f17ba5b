/// The results of `ldexp`, `frexp` and `modf` that are not one operation on promoted operands. Each
/// takes its operands and options as `apply` does.
#pragma once

#include <span>

#include "array/elementwise.h"

namespace plait {

/// `x * 2^n`, for integers `n`, which have no say in the result's type.
Array ldexp(std::span<const Operand> operands, const ApplyOptions& options);

/// The `m` and the int32 `n` for which `x` is `m * 2^n`, with `|m|` in [0.5, 1).
Array mantissa(std::span<const Operand> operands, const ApplyOptions& options);
Array exponent(std::span<const Operand> operands, const ApplyOptions& options);

/// As `trunc`, but integers become floats.
Array whole_part(std::span<const Operand> operands, const ApplyOptions& options);

}  // namespace plait

/// The shortest path for an element-wise operation: small, computed operands of one shape, each
/// contiguous or a single line, and scalars. It has no layout to work out.
#pragma once

#include <optional>
#include <span>

#include "array/number.h"
#include "ops/typing.h"

namespace plait {

/// Does nothing and returns nothing unless the operands and `out`, if there is one, are that
/// simple.
std::optional<Array> apply_contiguous(const Signature& signature, std::span<const Operand> operands,
                                      const Array* out);

}  // namespace plait

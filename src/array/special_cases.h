/// Element-wise calls whose NumPy result is not that of one kernel on promoted operands.
#pragma once

#include <optional>
#include <span>

#include "array/elementwise.h"
#include "ops/typing.h"

namespace plait {

/// The scalar exponents -1, 0.5, 1 and 2 are exact operations. Raises ValueError for an integer to
/// a negative power.
std::optional<Array> special_power(const Signature& signature, std::span<const Operand> operands,
                                   const ApplyOptions& options);

/// A transform may let an integer exponent vary, and then it can't be checked beforehand. This
/// gives its value by way of a step that raises wherever it is replayed. Nothing means no need.
std::optional<Array> guarded_exponent(const Signature& signature,
                                      std::span<const Operand> operands);

/// Integers compare exactly, even when no integer type holds them both.
std::optional<Array> special_comparison(const Signature& signature,
                                        std::span<const Operand> operands,
                                        const ApplyOptions& options);

}  // namespace plait

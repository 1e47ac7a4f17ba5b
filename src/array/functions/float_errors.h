/// Works out which floating-point errors an operation met, from its operands and its result. The
/// processor's flags can't say: kernels compute both sides of a choice, and lanes past a row's end.
///
/// Each function computes what it is given, and finds nothing in values that `vmap` or `jit` lets
/// vary. Of the errors that are not `wanted`, it may leave some out.
#pragma once

#include <span>

#include "array/elementwise.h"

namespace plait {

/// A set of errors, numbered as in NumPy.
using FloatErrors = unsigned;

namespace float_error {
inline constexpr FloatErrors divide = 1;
inline constexpr FloatErrors over = 2;
inline constexpr FloatErrors under = 4;
inline constexpr FloatErrors invalid = 8;
}  // namespace float_error

/// Those of `apply(op, operands, options)`, apart from the casts of its operands.
FloatErrors errors_in_apply(const Op& op, std::span<const Operand> operands,
                            const ApplyOptions& options, const Array& result, FloatErrors wanted);

/// Overflow, if an operation on integer scalars wrapped. NumPy's scalars report that.
FloatErrors errors_in_scalar_arithmetic(const Op& op, std::span<const Operand> operands,
                                        const Array& result);

FloatErrors errors_in_cast(Operand source, DType target, FloatErrors wanted);

/// Those of a reduction, a scan or a product of matrices that repeats `op`. The operands are judged
/// whole, so a NaN or an infinity in one hides the errors that would make another.
FloatErrors errors_in_fold(const Op& op, std::span<const Operand> operands, const Array& result,
                           FloatErrors wanted);

}  // namespace plait

/// Element-wise operations as C expressions that give the same bits as the prebuilt kernels.
///
/// Only exact operations are here. For the others the prebuilt kernel is the definition of the
/// result, and is already as fast as compiled code would be.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/dtype.h"
#include "ops/op.h"

namespace plait::source {

/// C that must come before any expression.
std::string_view helper_functions();

/// The C type in which a value is computed.
std::string_view c_type(DType dtype);

/// Whether `expression` can write `op`, when the input that selects its kernel has type `typed`.
bool has_expression(const Op& op, DType typed, DType result);

/// The element-wise operation with which a reduction folds, if that and its identity can be
/// written.
const Op* fold_of(const Op& reduction, DType dtype);

/// The number that leaves no trace in such a fold.
std::string_view identity_of(const Op& fold);

/// `operands` are names of variables. Signed integers must be compiled to wrap.
std::string expression(const Op& op, DType typed, DType result,
                       std::span<const std::string> operands);

}  // namespace plait::source

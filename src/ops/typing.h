/// Applies an element-wise operation's type rule to its operands.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <span>

#include "base/dtype.h"
#include "ops/op.h"

namespace plait {

/// A kernel that exists: the operands are cast to `inputs`, and `op` then gives `result`.
struct Signature {
  const Op* op;  ///< Another operation may stand in: bools are added by `logical_or`.
  std::array<DType, max_arity> inputs;
  DType result;
};

/// Chooses the types that NumPy would, or with `requested`, those of a ufunc's `dtype=`. Raises
/// TypeError where NumPy has no loop. The caller checks that the operands may be cast.
Signature resolve(const Op& op, std::span<const OperandType> operands,
                  std::optional<DType> requested = std::nullopt);

/// The element-wise operation with which a reduction folds two values. Null for `argmin` and
/// `argmax`.
const Op* folding_op(const Op& reduction);

inline bool is_among(const Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op.name) != names.end();
}

}  // namespace plait

/// Matrix products, with NumPy's rules for vectors, batches and types.
#pragma once

#include <optional>

#include "array/array.h"

namespace plait {

// Each returns `*out` if there is one. A 0-d result is otherwise a scalar.
Array matmul(const Array& a, const Array& b, const Array* out = nullptr);
Array dot(const Array& a, const Array& b, const Array* out = nullptr);

/// `a @ b` as a sum of products, if one is a vector, and the other is a large matrix that is
/// pending element-wise work. The sum fuses with that work, and the matrix is never stored. This is
/// only for a matrix that the caller is about to drop: one that is kept would be stored by some
/// later call, and the same product would then give other last bits.
std::optional<Array> fused_matmul(const Array& a, const Array& b);

}  // namespace plait

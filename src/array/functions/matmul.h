/// Matrix products, with NumPy's rules for vectors, batches and types.
#pragma once

#include "array/array.h"

namespace plait {

// Each returns `*out` if there is one. A 0-d result is otherwise a scalar.
Array matmul(const Array& a, const Array& b, const Array* out = nullptr);
Array dot(const Array& a, const Array& b, const Array* out = nullptr);

}  // namespace plait

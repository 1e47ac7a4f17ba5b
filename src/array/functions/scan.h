/// Running sums and products.
#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"

namespace plait {

/// The primitives: `axis` is in range, and the result has the array's type.
Array cumsum(const Array& array, int axis);
Array cumprod(const Array& array, int axis);

/// The keyword arguments of NumPy's `cumsum`, `cumulative_sum` and their kin.
struct ScanOptions {
  std::optional<int64_t> axis = {};  ///< If not given, the array is flattened.
  std::optional<DType> dtype = {};
  const Array* out = nullptr;
  bool include_initial = false;  ///< Whether the result starts with the sum or product of nothing.
};

// Each returns `*options.out` if there is one.
Array cumulative_sum(const Array& array, const ScanOptions& options = {});
Array cumulative_prod(const Array& array, const ScanOptions& options = {});

}  // namespace plait

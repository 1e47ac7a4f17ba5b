/// Correlation and convolution of vectors, by direct sums.
#pragma once

#include "array/array.h"

namespace plait {

/// The lags to keep: all at which the vectors overlap, as many in the middle as the longer one has
/// elements, or those at which the shorter lies wholly on it.
enum class Lags : uint8_t { full, same, valid };

/// The sum of `a[n + k] * conj(v[n])` for each lag `k`.
Array correlate(const Array& a, const Array& v, Lags lags);

/// The sum of `a[k - n] * v[n]` for each lag `k`. A 0-d array counts as a vector.
Array convolve(const Array& a, const Array& v, Lags lags);

}  // namespace plait

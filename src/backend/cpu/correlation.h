/// Slides one vector along another, and sums their products at each lag.
#pragma once

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// `result[i]` is the sum of `signal[lag + i + j] * kernel[j]` over those `j` for which both exist.
/// Each line has its own signal, kernel and int64 lag. The others have one type, which is uint64,
/// float32 or float64.
void correlate(Elements result, Elements signals, Elements kernels, Elements lags);

}  // namespace plait::cpu

/// Pooling with any padding, for the layers that are built on it. Images are as in windows.h.
#pragma once

#include "array/nn/windows.h"

namespace plait::nn {

/// The padding never wins.
Array window_maxima(const Array& images, const Slides& slides);
Array window_sums(const Array& images, const Slides& slides);

/// How many elements each window has, as (height, width, 1). Padding counts only `with_padding`,
/// and then no more of it at the far edges than at the near ones.
Array window_counts(const Array& images, const Slides& slides, bool with_padding);

}  // namespace plait::nn

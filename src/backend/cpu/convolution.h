/// Multiplies the windows of images by filters, reading each window where it lies.
#pragma once

#include "backend/cpu/opaque.h"

namespace plait::cpu {

/// For float32 and float64. After any batch axes, `windows` is (images, down, across, height,
/// width, channels), `filters` is (height, width, channels, filters), `biases` is (filters,), and
/// `result` is (images, down, across, filters), in C order.
void multiply_windows(Elements result, Elements windows, Elements filters, Elements biases);

}  // namespace plait::cpu

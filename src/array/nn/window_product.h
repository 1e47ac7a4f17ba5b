/// The product of images' windows with filters, which copies no window.
#pragma once

#include "array/array.h"

namespace plait::nn {

/// The operands have one floating type and the same batch axes, and are as
/// backend/cpu/convolution.h says. The windows are a view, whose strides carry the stride and the
/// dilation.
Array window_product(const Array& windows, const Array& filters, const Array& biases);

}  // namespace plait::nn

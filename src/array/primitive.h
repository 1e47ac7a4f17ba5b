/// Runs one entry of the operation table on arrays, with no promotion, broadcasting or checking.
/// Whatever is composed from this, views and `assign` gets gradients, `vmap` and `jit` for free.
#pragma once

#include <initializer_list>
#include <span>

#include "array/array.h"

namespace plait {

/// A new array laid out as `layout`, which is packed. The inputs have the types and shapes that
/// `op` reads, and `axes` are those that it works along. It is on the inputs' device, except that
/// "transfer" copies to the default one. What an accelerator can't run makes a round trip to the
/// host.
Array primitive(const Op& op, std::span<const Array> inputs, DType dtype, Layout layout,
                AxisMask axes = 0);

inline Array primitive(const Op& op, std::initializer_list<Array> inputs, DType dtype,
                       Layout layout, AxisMask axes = 0) {
  return primitive(op, std::span(inputs.begin(), inputs.size()), dtype, std::move(layout), axes);
}

/// A copy of `array` with the given type and packed layout.
Array arrange(const Array& array, DType dtype, Layout layout);

}  // namespace plait

/// Other ways of looking at an array's elements. Each function gives a view wherever NumPy's does,
/// with NumPy's strides. A scalar is never aliased: its views are views of a copy.
#pragma once

#include <optional>
#include <span>

#include "array/array.h"

namespace plait {

/// NumPy's `copy=None`, `copy=True` and `copy=False`.
enum class CopyMode : uint8_t { if_needed, always, never };

/// One extent may be negative, and is then inferred. `order` must not be `Order::keep`.
Array reshape(const Array& array, Dims shape, Order order = Order::c,
              CopyMode mode = CopyMode::if_needed);

/// Contiguous and 1-d. `ravel` is a view if it can be, and `flatten` never is.
Array ravel(const Array& array, Order order = Order::c);
Array flatten(const Array& array, Order order = Order::c);

/// Axis `i` of the result is axis `axes[i]` of `array`. Without `axes`, they are reversed.
Array transpose(const Array& array);
Array transpose(const Array& array, const Dims& axes);

/// Swaps the last two axes.
Array matrix_transpose(const Array& array);
Array swapaxes(const Array& array, int64_t first, int64_t second);
Array moveaxis(const Array& array, const Dims& sources, const Dims& destinations);

/// Drops the given axes, which must have length 1, or else all that have.
Array squeeze(const Array& array, const std::optional<Dims>& axes = {});

/// Adds axes of length 1, at the given positions of the result.
Array expand_dims(const Array& array, const Dims& axes);

/// Read-only, since its elements overlap.
Array broadcast_to(const Array& array, const Dims& shape);

/// Reverses the given axes, or else all of them.
Array flip(const Array& array, const std::optional<Dims>& axes = {});

/// The parts of a complex array. A real array is its own real part, and its imaginary part is
/// read-only zeros.
Array real(const Array& array);
Array imag(const Array& array);

/// The same bytes as elements of `dtype`: NumPy's `array.view(dtype)`.
Array reinterpret(const Array& array, DType dtype);

/// `array.view(layout, dtype)`, but of a copy if `array` is a scalar.
Array view_of(const Array& array, Layout&& layout, DType dtype);

}  // namespace plait

/// Functions that make new arrays, on the default device. Their values are NumPy's, bit for bit.
/// Large ones stay pending, so that they fuse with what reads them.
#pragma once

#include <optional>

#include "array/array.h"
#include "array/number.h"

namespace plait {

/// Raises ValueError for a bad shape, and MemoryError for one that no machine could hold, which a
/// pending array would not find out until it was computed.
void check_allocation(const Dims& shape, DType dtype);

/// As `empty`, for any packed layout whose size has been checked.
Array uninitialized(Layout layout, DType dtype);

// `order` must be `Order::c` or `Order::fortran`.
Array empty(const Dims& shape, DType dtype, Order order = Order::c);
Array zeros(const Dims& shape, DType dtype, Order order = Order::c);

/// `fill` is broadcast to `shape` and cast unsafely. Its own type is the default `dtype`.
Array full(const Dims& shape, Operand fill, std::optional<DType> dtype = {},
           Order order = Order::c);

/// How a new array differs from the one that it imitates.
struct LikeOptions {
  std::optional<DType> dtype = {};
  Order order = Order::keep;
  std::optional<Dims> shape = {};
};

Array empty_like(const Array& like, const LikeOptions& options = {});
Array zeros_like(const Array& like, const LikeOptions& options = {});
Array full_like(const Array& like, Operand fill, const LikeOptions& options = {});

/// Each bound is a number or a 0-d array, whose type takes part in the arithmetic as in NumPy.
Array arange(Operand start, Operand stop, Operand step, std::optional<DType> dtype = {});

struct Linspace {
  Array samples;
  Array step;  ///< It is a scalar NaN if there are too few samples to define it.
};

/// The bounds broadcast together, and the samples run along a new first axis.
Linspace linspace(Operand start, Operand stop, int64_t count, bool endpoint = true,
                  std::optional<DType> dtype = {});

/// Ones on the diagonal that is `diagonal` columns right of the main one, and zeros elsewhere.
Array eye(int64_t rows, int64_t columns, int64_t diagonal, DType dtype, Order order = Order::c);

}  // namespace plait

/// Element-wise operations on arrays, with NumPy's broadcasting and promotion.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "array/array.h"
#include "array/number.h"
#include "ops/op.h"

namespace plait {

/// A ufunc's keyword arguments.
struct ApplyOptions {
  const Array* out = nullptr;
  const Array* where = nullptr;  ///< Without `out`, elements that it leaves out are unspecified.
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
  Order order = Order::keep;
};

/// Returns `*options.out` if there is one. A 0-d result is otherwise a scalar.
Array apply(const Op& op, std::span<const Operand> operands, const ApplyOptions& options = {});

inline Array apply(const Op& op, std::initializer_list<Operand> operands,
                   const ApplyOptions& options = {}) {
  return apply(op, std::span(operands.begin(), operands.size()), options);
}

/// For instance `apply<"add">({x, Number(1)})`.
template <OpName name>
Array apply(std::initializer_list<Operand> operands, const ApplyOptions& options = {}) {
  return apply(op<name>(), operands, options);
}

/// A new array, even if the type is the same. A scalar gives a scalar.
Array astype(const Array& array, DType dtype, Order order = Order::keep,
             Casting casting = Casting::unsafe);

/// The array itself if it has that type.
inline Array as_type(const Array& array, DType dtype) {
  return array.dtype() == dtype ? array : astype(array, dtype);
}

inline Array copy(const Array& array, Order order = Order::keep) {
  return astype(array, array.dtype(), order);
}

/// 0, 1, 2, ... as int64. It fuses with what reads it, and so need never reach memory.
Array positions(int64_t count);

}  // namespace plait

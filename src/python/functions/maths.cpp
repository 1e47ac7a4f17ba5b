/// Arithmetic that is not a plain ufunc: selecting, clipping, rounding and matrix products.
#include <limits>

#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/functions/relabel.h"
#include "array/functions/rounding.h"
#include "array/functions/strided.h"
#include "array/reduction.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/error_state.h"
#include "python/functions/selection.h"

namespace plait::python {
namespace {

nb::object choose(nb::handle condition, nb::handle yes, nb::handle no) {
  if (yes.is(Py_Ellipsis)) return nonzero_tuple(ArrayArgument(condition));
  if (no.is(Py_Ellipsis)) throw ValueError("where() needs both x and y, or neither");
  Array result =
      apply<"where">({OperandArgument(condition), OperandArgument(yes), OperandArgument(no)});
  result.set_scalar(false);
  return wrap(std::move(result));
}

/// A Python int past the end of an integer type's range, in the direction `sign`, bounds nothing.
bool is_bound(nb::handle bound, DType dtype, int sign) {
  if (!PyLong_CheckExact(bound.ptr()) || !is_integer(dtype)) return !bound.is_none();
  const Number number = to_number(bound);
  return number.fits(dtype) || number.real() * sign < 0;
}

Array clip(const Array& array, nb::handle low, nb::handle high, const ApplyOptions& options) {
  const bool has_low = is_bound(low, array.dtype(), -1);
  const bool has_high = is_bound(high, array.dtype(), 1);
  if (has_low && has_high) {
    return apply<"clip">({array, OperandArgument(low), OperandArgument(high)}, options);
  }
  if ((has_low || has_high) && is_floating(array.dtype()) && !options.dtype) {
    // At the bound, `maximum` and `minimum` would pass on only half of the derivative.
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (has_low) return apply<"clip">({array, OperandArgument(low), Number(infinity)}, options);
    return apply<"clip">({array, Number(-infinity), OperandArgument(high)}, options);
  }
  if (has_low) return apply<"maximum">({array, OperandArgument(low)}, options);
  if (has_high) return apply<"minimum">({array, OperandArgument(high)}, options);
  return apply<"positive">({array}, options);
}

nb::handle either(nb::handle positional, nb::handle keyword) {
  if (positional.is_none()) return keyword;
  if (!keyword.is_none())
    throw ValueError("clip() takes a_min and a_max, or min and max, not both");
  return positional;
}

void define_clip(nb::module_& module) {
  constexpr std::string_view doc = "The elements, limited to an interval. None leaves an end open.";
  static constexpr auto body = [](const Array& array, nb::handle low, nb::handle high,
                                  const Output& out, const MaskArgument& where, Casting casting,
                                  Order order, std::optional<DType> dtype) {
    return out.result_of(
        [&] { return clip(array, low, high, {out.get(), where.get(), dtype, casting, order}); });
  };
  define_method(array_type,
                "clip(self, min=None, max=None, out=None, *, where=True, casting='same_kind', "
                "order='K', dtype=None)",
                doc, body);
  define_function(module,
                  "clip(a, min=None, max=None, out=None, *, a_min=None, a_max=None, where=True, "
                  "casting='same_kind', order='K', dtype=None)",
                  doc,
                  [](const Array& array, nb::handle low, nb::handle high, const Output& out,
                     nb::handle named_low, nb::handle named_high, const MaskArgument& where,
                     Casting casting, Order order, std::optional<DType> dtype) {
                    return body(array, either(low, named_low), either(high, named_high), out, where,
                                casting, order, dtype);
                  });
}

void define_products(nb::module_& module) {
  define_function(
      module,
      "matmul(x1, x2, /, out=None, *, casting='same_kind', order='K', dtype=None, "
      "axes=None)",
      "The matrix product, over the last two axes.",
      [](const Array& a, const Array& b, const Output& out, Casting casting, Order order,
         nb::handle dtype, nb::handle axes) {
        if (casting != Casting::same_kind || order != Order::keep || !dtype.is_none() ||
            !axes.is_none()) {
          throw NotNative("matmul() with options");
        }
        return out.result_of([&] { return watched_product("matmul", matmul, a, b, out.get()); });
      });
  define_both(
      module, "dot(a, b, out=None)",
      "The sum of products along the last axis of one array and the second last of another.",
      [](const Array& a, const Array& b, const Output& out) {
        return out.result_of([&] { return watched_product("dot", dot, a, b, out.get()); });
      });
  define_both(module, "trace(a, offset=0, axis1=0, axis2=1, dtype=None, out=None)",
              "The sum along a diagonal of two axes.",
              [](const Array& array, int64_t offset, int64_t first, int64_t second,
                 std::optional<DType> dtype, const Output& out) {
                return out.result_of([&] {
                  return sum(diagonal(array, offset, first, second),
                             {.axes = Dims{-1}, .dtype = dtype, .out = out.get()});
                });
              });
  define_function(module, "_relabel(a, places, ndim)", "A view with each axis sent to a place.",
                  [](const Array& array, const Dims& places, int ndim) {
                    return relabel(array, places, ndim);
                  });
}

/// As in NumPy, a real array is its own conjugate.
nb::object conjugate(nb::handle self) {
  if (!is_complex(array_of(self).dtype())) return nb::borrow(self);
  return wrap(apply<"conjugate">({array_of(self)}));
}

}  // namespace

void define_maths(nb::module_& module) {
  define_clip(module);
  define_products(module);
  define_function(module, "where(condition, x=..., y=..., /)",
                  "Elements of `x` where the condition holds, and of `y` elsewhere. With only a "
                  "condition, the indices where it holds.",
                  [](nb::handle condition, nb::handle yes, nb::handle no) {
                    return choose(condition, yes, no);
                  });
  define_both(module, "round(a, decimals=0, out=None)",
              "The elements, rounded to some decimal places. Halves go to the even neighbour.",
              [](const Array& array, int decimals, const Output& out) {
                return out.result_of([&] { return round(array, decimals, out.get()); });
              });
  define_method(array_type, "conjugate(self)", "The complex conjugate.",
                [](nb::handle self) { return conjugate(self); });
  define_method(array_type, "conj(self)", "The complex conjugate.",
                [](nb::handle self) { return conjugate(self); });
}

}  // namespace plait::python

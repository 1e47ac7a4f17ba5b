#include "array/functions/scan.h"

#include <array>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/primitive.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

Array scan(const Op& operation, const Array& array, int axis) {
  const std::array<const Layout*, 1> like{&array.layout()};
  Layout layout = packed_layout(array.shape(), itemsize(array.dtype()), agreed_order(like));
  return primitive(operation, {array}, array.dtype(), std::move(layout), axis_bit(axis));
}

DType total_type(DType dtype, const ScanOptions& options) {
  if (options.dtype) return *options.dtype;
  if (options.out != nullptr) return promote(dtype, options.out->dtype());
  if (dtype >= DType::int64) return dtype;
  return kind_of(dtype) == Kind::unsigned_integer ? DType::uint64 : DType::int64;
}

Array with_initial(const Array& totals, int axis, Number initial) {
  Dims shape = totals.shape();
  ++shape[axis];
  Array result = full_like(totals, initial, {.shape = shape});
  assign(result.view({totals.shape(), result.strides(), result.strides()[axis]}), totals);
  return result;
}

Array accumulate(const Op& operation, Number initial, const Array& array,
                 const ScanOptions& options) {
  Array terms = options.axis && array.ndim() > 0 ? array : reshape(array, {array.size()});
  const int axis = normalize_axis(operation.name, options.axis.value_or(0), terms.ndim());
  const DType dtype = total_type(terms.dtype(), options);
  if (terms.dtype() != dtype) terms = astype(terms, dtype);
  Array totals = scan(operation, terms, axis);
  if (options.include_initial) totals = with_initial(totals, axis, initial);
  if (options.out == nullptr) return totals;

  if (options.out->shape() != totals.shape()) {
    throw ValueError(operation.name, ": 'out' has shape ", options.out->shape(),
                     ", but the result has shape ", totals.shape());
  }
  assign(*options.out, totals);
  return *options.out;
}

}  // namespace

Array cumsum(const Array& array, int axis) { return scan(op<"cumsum">(), array, axis); }
Array cumprod(const Array& array, int axis) { return scan(op<"cumprod">(), array, axis); }

Array cumulative_sum(const Array& array, const ScanOptions& options) {
  return accumulate(op<"cumsum">(), 0, array, options);
}

Array cumulative_prod(const Array& array, const ScanOptions& options) {
  return accumulate(op<"cumprod">(), 1, array, options);
}

}  // namespace plait

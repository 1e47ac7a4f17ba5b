#include "array/linalg/matrix_routine.h"

#include <vector>

#include "array/creation.h"
#include "array/functions/joining.h"
#include "array/linalg/algebra.h"
#include "array/primitive.h"
#include "backend/cpu/linalg/lapack.h"
#include "base/linalg_error.h"

namespace plait::linalg {

void MatrixRoutine::run(cpu::Elements result, std::span<const cpu::Elements> inputs,
                        AxisMask /*axes*/) const {
  cpu::linalg::for_each_problem(result, inputs, weight_,
                                [this](Problems& problems) { kernel(problems); });
}

double MatrixRoutine::microseconds(cpu::Elements /*result*/,
                                   std::span<const cpu::Elements> inputs) const {
  return cpu::linalg::estimate_microseconds(inputs, weight_);
}

Array MatrixRoutine::call(std::initializer_list<Array> inputs, const Dims& each,
                          DType dtype) const {
  cpu::linalg::Lapack<double>::get();  // If there is none, it is this statement that raises.
  Dims shape = stack_shape(*inputs.begin());
  shape.append(each);
  check_allocation(shape, dtype);
  return primitive(*this, inputs, dtype, c_layout(shape, itemsize(dtype)));
}

Array Unpacker::next(const Dims& each) {
  Layout layout = packed_.layout();
  const Layout inner = c_layout(each, itemsize(packed_.dtype()));
  layout.shape.pop_back();
  layout.strides.pop_back();
  layout.shape.append(inner.shape);
  layout.strides.append(inner.strides);
  if (layout.size() > 0) layout.offset += position_ * itemsize(packed_.dtype());
  position_ += inner.size();
  return packed_.view(std::move(layout));
}

Array pack(std::initializer_list<Array> factors, const Array& like) {
  const AxisMask stack_axes = all_axes(like.ndim() - 1);
  std::vector<Array> rows;
  for (const Array& factor : factors) {
    Dims shape = like.shape();
    shape.back() = element_count(factor.shape(), all_axes(factor.ndim()) & ~stack_axes);
    rows.push_back(reshape(factor, shape));
  }
  return concatenate(rows, -1, {.dtype = like.dtype()});
}

void check_matrices(std::string_view name, const Array& a) {
  if (a.ndim() < 2) {
    throw LinAlgError(name, ": the array must be at least two-dimensional, but has shape ",
                      a.shape());
  }
}

void check_square(std::string_view name, const Array& a) {
  check_matrices(name, a);
  if (rows_of(a) != columns_of(a)) {
    throw LinAlgError(name, ": the last two axes must be square, but the shape is ", a.shape());
  }
}

Precision::Precision(std::string_view name, std::initializer_list<DType> inputs) {
  for (const DType dtype : inputs) {
    if (dtype == DType::float16) throw TypeError(name, ": float16 is unsupported in linalg");
    result_ = promote(result_, is_inexact(dtype) ? dtype : DType::float64);
  }
}

Array Precision::widen(const Array& input) const {
  return as_type(input, is_complex(result_) ? DType::complex128 : DType::float64);
}

Array Precision::narrow(Array result) const {
  if (result.dtype() != result_) return factor(result);
  result.set_scalar(result.ndim() == 0);
  return result;
}

Array Precision::factor(const Array& view) const {
  const DType dtype =
      is_complex(view.dtype()) ? promote(result_, DType::complex64) : real_dtype(result_);
  Array result = astype(view, dtype, Order::c);
  result.set_scalar(result.ndim() == 0);
  return result;
}

}  // namespace plait::linalg

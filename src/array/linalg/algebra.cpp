#include "array/linalg/algebra.h"

#include <array>

#include "array/creation.h"
#include "array/functions/joining.h"
#include "array/functions/triangles.h"
#include "array/indexing/indexing.h"
#include "array/reduction.h"

namespace plait::linalg {
namespace {

Array is_on_diagonal(int64_t order) { return eye(order, order, 0, DType::boolean); }

Array reciprocal_unless(const Array& is_left_out, const Array& x) {
  const Array divisor = apply<"where">({is_left_out, Number(1), x});
  return apply<"where">({is_left_out, Number(0), apply<"divide">({Number(1), divisor})});
}

}  // namespace

Dims stack_shape(const Array& a) {
  Dims shape = a.shape();
  shape.pop_back();
  shape.pop_back();
  return shape;
}

Array broadcast_stack(const Array& a, Dims stack) {
  stack.append(Dims{rows_of(a), columns_of(a)});
  return stack == a.shape() ? a : broadcast_to(a, stack);
}

Array operator+(const Array& a, const Array& b) { return apply<"add">({a, b}); }
Array operator-(const Array& a, const Array& b) { return apply<"subtract">({a, b}); }
Array operator*(const Array& a, const Array& b) { return apply<"multiply">({a, b}); }
Array operator/(const Array& a, const Array& b) { return apply<"divide">({a, b}); }
Array operator-(const Array& a) { return apply<"negative">({a}); }
Array half(const Array& a) { return apply<"multiply">({a, Number(0.5)}); }
Array conjugated(const Array& a) { return is_complex(a.dtype()) ? apply<"conjugate">({a}) : a; }
Array scaled(const Array& change, const Array& factor) { return apply<"chain">({change, factor}); }

Array reciprocal_or_zero(const Array& x) {
  return reciprocal_unless(apply<"equal">({x, Number(0)}), x);
}

Array adjoint(const Array& a) { return matrix_transpose(conjugated(a)); }
Array as_row(const Array& vector) { return expand_dims(vector, Dims{-2}); }
Array as_column(const Array& vector) { return expand_dims(vector, Dims{-1}); }

Array diagonal_of(const Array& square) {
  Layout layout = square.layout();
  layout.shape.pop_back();
  layout.strides.pop_back();
  layout.strides.back() += square.strides().back();
  return square.view(std::move(layout));
}

Array row_range(const Array& a, int64_t begin, int64_t end) {
  return matrix_transpose(column_range(matrix_transpose(a), begin, end));
}

Array column_range(const Array& a, int64_t begin, int64_t end) {
  return index(a, std::array{IndexItem::ellipsis(), IndexItem::slice(begin, end)});
}

Array column_sums(const Array& a) { return sum(a, {.axes = Dims{-2}}); }
Array matrix_sums(const Array& a) { return sum(a, {.axes = Dims{-2, -1}}); }

Array lower_half(const Array& a) {
  return apply<"where">({is_on_diagonal(rows_of(a)), half(a), tril(a)});
}

Array hermitian_from(const Array& a, Triangle triangle) {
  const Array lower = lower_half(triangle == Triangle::lower ? a : adjoint(a));
  return lower + adjoint(lower);
}

Array reciprocal_gaps(const Array& values) {
  return reciprocal_unless(is_on_diagonal(values.shape().back()),
                           as_row(values) - as_column(values));
}

Array complete_tangent(const Array& basis, const Array& leading) {
  const int64_t count = columns_of(leading);
  if (count == columns_of(basis)) return leading;
  const Array overlap = matmul(adjoint(leading), column_range(basis, count, columns_of(basis)));
  return concatenate(std::array{leading, -matmul(column_range(basis, 0, count), overlap)}, -1);
}

Array singular_values_tangent(const Array& a, const Array& change) {
  const Svd factors = svd(a, false);
  return real(column_sums(conjugated(factors.u) * matmul(change, adjoint(factors.vh))));
}

}  // namespace plait::linalg

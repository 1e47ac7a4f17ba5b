/// Pseudo-inverses and least squares. Their derivatives are those for a constant rank, which,
/// unlike those of singular vectors, exist where singular values repeat.
#include <algorithm>
#include <limits>

#include "array/creation.h"
#include "array/linalg/algebra.h"
#include "array/linalg/matrix_routine.h"
#include "array/placement.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "base/linalg_error.h"

namespace plait::linalg {
namespace {

using Changes = std::span<const Routine::Change>;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// `1 / values`, but zero for those up to `rcond` times the largest in magnitude.
Array reciprocals_above(const Array& values, const Array& rcond) {
  const Array magnitudes = apply<"absolute">({values});
  const Array largest = max(magnitudes, {.axes = Dims{-1}, .keepdims = true, .initial = Number(0)});
  const Array is_kept = apply<"greater">({magnitudes, as_column(rcond) * largest});
  return apply<"where">({is_kept, apply<"divide">({Number(1), values}), Number(0)});
}

Array invert_factors(const Array& a, const Array& rcond, bool hermitian) {
  if (hermitian) {
    const auto [values, basis] = eigh(a);
    return matmul(basis * as_row(reciprocals_above(values, rcond)), adjoint(basis));
  }
  const auto [u, s, vh] = svd(a, false);
  return matmul(adjoint(vh) * as_row(reciprocals_above(s, rcond)), adjoint(u));
}

/// `(1 - inverse @ a) @ x`: the part of `x` that `a` sends to zero.
Array in_null_space(const Array& a, const Array& inverse, const Array& x) {
  return x - matmul(matmul(inverse, a), x);
}

/// Copies its second input, which is the pseudo-inverse of its first, and gives it a derivative.
class PseudoInverse final : public MatrixRoutine {
 public:
  PseudoInverse() : MatrixRoutine("pinv", 2, Errors::none, 0.01) {}

  Array operator()(const Array& a, const Array& inverse) const {
    return call({broadcast_stack(a, stack_shape(inverse)), inverse}, {columns_of(a), rows_of(a)},
                a.dtype());
  }

  Change tangent(const Call& call, Changes tangents) const override {
    const Array& a = call.inputs[0];
    const Array& change = tangents[0].value();
    // The products below are no larger than the matrix, if that is tall.
    if (rows_of(a) >= columns_of(a)) return tall_tangent(a, call.result, change);
    return adjoint(tall_tangent(adjoint(a), adjoint(call.result), adjoint(change)));
  }

 private:
  static Array tall_tangent(const Array& a, const Array& inverse, const Array& change) {
    const Array relative = matmul(inverse, change);
    const Array outside = adjoint(change - matmul(a, relative));
    return matmul(matmul(inverse, adjoint(inverse)), outside) +
           matmul(in_null_space(a, inverse, adjoint(relative)) - relative, inverse);
  }

  void kernel(Problems& problems) const override { cpu::linalg::copy_second(problems); }
};

class Lstsq final : public MatrixRoutine {
 public:
  struct Factors {
    Array x, s, rank;
  };

  Lstsq() : MatrixRoutine("lstsq", 3, Errors::from_data, 10) {}

  Factors operator()(const Array& a, const Array& b, const Array& rcond) const {
    const int64_t size = columns_of(a) * columns_of(b) + depth_of(a) + 1;
    return unpack(call({a, b, rcond}, Dims{size}, a.dtype()), a, b);
  }

  Change tangent(const Call& call, Changes tangents) const override {
    const Array& a = call.inputs[0];
    const Array& b = call.inputs[1];
    const auto [x, s, rank] = unpack(call.result, a, b);
    const Array inverse = pinv(a, as_lapack_reads(squeeze(call.inputs[2], Dims{-2, -1})));
    const Array of_x = tangents[1] ? matmul(inverse, tangents[1].value()) : zeros_like(x);
    if (!tangents[0]) return pack({of_x, zeros_like(s), zeros_like(rank)}, call.result);

    const Array& change = tangents[0].value();
    const Array outside = matmul(adjoint(inverse), matmul(adjoint(change), b - matmul(a, x)));
    const Array spare = matmul(adjoint(change), matmul(adjoint(inverse), x));
    const Array moved =
        matmul(inverse, outside - matmul(change, x) - matmul(a, spare)) + spare + of_x;
    return pack({moved, singular_values_tangent(a, change), zeros_like(rank)}, call.result);
  }

 private:
  static Factors unpack(const Array& packed, const Array& a, const Array& b) {
    Unpacker factors(packed);
    return {factors.next({columns_of(a), columns_of(b)}), real(factors.next(Dims{depth_of(a)})),
            real(factors.next({}))};
  }

  /// LAPACK takes a bound outside (0, 1) to mean the unit of rounding.
  static Array as_lapack_reads(const Array& rcond) {
    const Array is_inside = apply<"logical_and">(
        {apply<"greater">({rcond, Number(0)}), apply<"less">({rcond, Number(1)})});
    return apply<"where">({is_inside, rcond, Number(epsilon / 2)});
  }

  void kernel(Problems& problems) const override { cpu::linalg::lstsq(problems); }
};

const PseudoInverse with_derivative;
const Lstsq least_squares;

bool has_residuals(const Array& a, const Array& rank) {
  if (rows_of(a) <= columns_of(a)) return false;
  return is_abstract(rank) ||
         Number::load(to_device(rank, nullptr).data(), rank.dtype()).integer() == columns_of(a);
}

Array rcond_for(const Array& a, const std::optional<Array>& given) {
  if (!given) {
    const auto longest = static_cast<double>(std::max(rows_of(a), columns_of(a)));
    return full({1, 1}, Number(epsilon * longest));
  }
  if (given->size() != 1) {
    throw ValueError("lstsq: rcond must be one number, but has shape ", given->shape());
  }
  return reshape(astype(without_derivatives(*given), DType::float64), {1, 1});
}

}  // namespace

Array pinv(const Array& a, const Array& rcond, bool hermitian) {
  check_matrices("pinv", a);
  if (depth_of(a) == 0) return copy(matrix_transpose(a), Order::c);
  Array inverse = invert_factors(without_derivatives(a), without_derivatives(rcond), hermitian);
  if (!a.is_traced()) return inverse;
  const Precision precision("pinv", {a.dtype()});
  const Array wide = precision.widen(a);
  return precision.narrow(with_derivative(hermitian ? hermitian_from(wide, Triangle::lower) : wide,
                                          precision.widen(inverse)));
}

LeastSquares lstsq(const Array& a, const Array& b, const std::optional<Array>& rcond) {
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || b.shape()[0] != rows_of(a)) {
    throw LinAlgError("lstsq: expected a matrix, and a vector or matrix with as many rows; found ",
                      "shapes ", a.shape(), " and ", b.shape());
  }
  const Precision precision("lstsq", {a.dtype(), b.dtype()});
  const Array matrix = precision.widen(a);
  const Array columns = precision.widen(b.ndim() == 1 ? as_column(b) : b);
  const auto [x, s, found_rank] = least_squares(matrix, columns, rcond_for(a, rcond));
  Array rank = astype(found_rank, DType::int32);
  rank.set_scalar(true);

  Array residuals = empty(Dims{0}, DType::float64);
  if (has_residuals(a, rank)) {
    const Array error = columns - matmul(matrix, x);
    residuals = column_sums(real(conjugated(error) * error));
  }
  return {precision.factor(b.ndim() == 1 ? squeeze(x, Dims{-1}) : x), precision.factor(residuals),
          std::move(rank), precision.factor(s)};
}

}  // namespace plait::linalg

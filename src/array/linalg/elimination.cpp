/// Linear systems, determinants and Cholesky factors.
#include "array/creation.h"
#include "array/linalg/algebra.h"
#include "array/linalg/matrix_routine.h"
#include "base/error.h"

namespace plait::linalg {
namespace {

using Changes = std::span<const Routine::Change>;

class Solve final : public MatrixRoutine {
 public:
  explicit Solve(IfSingular if_singular)
      : MatrixRoutine("solve", 2,
                      if_singular == IfSingular::raise ? Errors::from_data : Errors::none, 1),
        if_singular_(if_singular) {}

  Array operator()(const Array& a, const Array& b) const {
    return call({a, b}, {rows_of(b), columns_of(b)}, a.dtype());
  }

  Change tangent(const Call& call, Changes tangents) const override {
    Change change = tangents[1];
    if (const Change& of_matrix = tangents[0]) {
      const Array moved = matmul(*of_matrix, call.result);
      change = change ? *change - moved : -moved;
    }
    return solve(call.inputs[0], change.value(), IfSingular::nan);
  }

  Change cotangent(const Call& call, int input, const Array& cotangent) const override {
    const Array of_b = solve(adjoint(call.inputs[0]), cotangent, IfSingular::nan);
    return input == 1 ? of_b : matmul(-of_b, adjoint(call.result));
  }

 private:
  void kernel(Problems& problems) const override { cpu::linalg::solve(problems, if_singular_); }

  IfSingular if_singular_;
};

/// The determinant's derivative. Unlike `det(a) * inv(a)`, it is right for a singular matrix.
class Adjugate final : public MatrixRoutine {
 public:
  Adjugate() : MatrixRoutine("adjugate", 1, Errors::none, 2) {}

  Array operator()(const Array& a) const { return call({a}, {rows_of(a), rows_of(a)}, a.dtype()); }

  Change tangent(const Call& call, Changes tangents) const override {
    const Array relative = solve(call.inputs[0], tangents[0].value(), IfSingular::nan);
    const Array trace = matrix_sums(as_row(diagonal_of(relative)));
    return as_row(as_column(trace)) * call.result - matmul(relative, call.result);
  }

 private:
  void kernel(Problems& problems) const override { cpu::linalg::adjugate(problems); }
};

const Adjugate adjugate;

class Det final : public MatrixRoutine {
 public:
  Det() : MatrixRoutine("det", 1, Errors::none, 0.5) {}

  Array operator()(const Array& a) const { return call({a}, {}, a.dtype()); }

  Change tangent(const Call& call, Changes tangents) const override {
    return matrix_sums(scaled(tangents[0].value(), matrix_transpose(adjugate(call.inputs[0]))));
  }

 private:
  void kernel(Problems& problems) const override { cpu::linalg::det(problems); }
};

class Slogdet final : public MatrixRoutine {
 public:
  Slogdet() : MatrixRoutine("slogdet", 1, Errors::none, 0.5) {}

  SignedLogarithm operator()(const Array& a) const { return unpack(call({a}, Dims{2}, a.dtype())); }

  Change tangent(const Call& call, Changes tangents) const override {
    const Array inverse = inv(call.inputs[0], IfSingular::nan);
    const Array relative = matrix_sums(scaled(tangents[0].value(), matrix_transpose(inverse)));
    const Array turn = is_complex(relative.dtype())
                           ? (relative - real(relative)) * unpack(call.result).sign
                           : zeros_like(relative);
    return pack({turn, real(relative)}, call.result);
  }

 private:
  static SignedLogarithm unpack(const Array& packed) {
    Unpacker factors(packed);
    return {factors.next({}), real(factors.next({}))};
  }

  void kernel(Problems& problems) const override { cpu::linalg::slogdet(problems); }
};

class Cholesky final : public MatrixRoutine {
 public:
  Cholesky() : MatrixRoutine("cholesky", 1, Errors::from_data, 0.3) {}

  Array operator()(const Array& a) const { return call({a}, {rows_of(a), rows_of(a)}, a.dtype()); }

  Change tangent(const Call& call, Changes tangents) const override {
    const Array inverse = inv(call.result, IfSingular::nan);
    const Array change = hermitian_from(tangents[0].value(), Triangle::lower);
    return matmul(call.result, lower_half(matmul(matmul(inverse, change), adjoint(inverse))));
  }

 private:
  void kernel(Problems& problems) const override { cpu::linalg::cholesky(problems); }
};

const Solve solve_or_raise(IfSingular::raise);
const Solve solve_or_nan(IfSingular::nan);
const Det determinant;
const Slogdet logarithm_of_determinant;
const Cholesky lower_factor;

}  // namespace

Array solve(const Array& a, const Array& b, IfSingular if_singular) {
  check_square("solve", a);
  const Precision precision("solve", {a.dtype(), b.dtype()});
  const Array columns = b.ndim() == 1 ? as_column(b) : b;
  Dims stack = stack_shape(a);
  if (b.ndim() == 0 || rows_of(columns) != rows_of(a) ||
      !broadcast_with(stack, stack_shape(columns))) {
    throw ValueError("solve: a right-hand side of shape ", b.shape(),
                     " doesn't fit matrices of shape ", a.shape());
  }
  const Solve& routine = if_singular == IfSingular::raise ? solve_or_raise : solve_or_nan;
  const Array x = precision.narrow(routine(broadcast_stack(precision.widen(a), stack),
                                           broadcast_stack(precision.widen(columns), stack)));
  return b.ndim() == 1 ? squeeze(x, Dims{-1}) : x;
}

Array inv(const Array& a, IfSingular if_singular) {
  check_square("inv", a);
  const DType dtype = is_inexact(a.dtype()) ? a.dtype() : DType::float64;
  return solve(a, eye(rows_of(a), rows_of(a), 0, dtype), if_singular);
}

Array det(const Array& a) {
  check_square("det", a);
  const Precision precision("det", {a.dtype()});
  return precision.narrow(determinant(precision.widen(a)));
}

SignedLogarithm slogdet(const Array& a) {
  check_square("slogdet", a);
  const Precision precision("slogdet", {a.dtype()});
  const auto [sign, logarithm] = logarithm_of_determinant(precision.widen(a));
  return {precision.factor(sign), precision.factor(logarithm)};
}

Array cholesky(const Array& a, Triangle triangle) {
  check_square("cholesky", a);
  const Precision precision("cholesky", {a.dtype()});
  if (triangle == Triangle::lower) return precision.narrow(lower_factor(precision.widen(a)));
  return precision.factor(matrix_transpose(lower_factor(matrix_transpose(precision.widen(a)))));
}

}  // namespace plait::linalg

/// Eigenvalues and eigenvectors.
#include "array/indexing/taking.h"
#include "array/linalg/algebra.h"
#include "array/linalg/matrix_routine.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"

namespace plait::linalg {
namespace {

/// A routine whose result is eigenvalues, and perhaps eigenvectors.
class EigenRoutine : public MatrixRoutine {
 public:
  EigenRoutine(std::string_view name, Vectors vectors, double weight)
      : MatrixRoutine(name, 1, Errors::from_data, vectors == Vectors::none ? weight / 2 : weight),
        vectors_(vectors) {}

 protected:
  Vectors vectors() const { return vectors_; }

  Eigen factors_of(const Array& a, DType dtype) const {
    return unpack(call({a}, Dims{rows_of(a) * (1 + width(a))}, dtype), a);
  }

  Eigen unpack(const Array& packed, const Array& a) const {
    Unpacker factors(packed);
    return {factors.next(Dims{rows_of(a)}), factors.next({rows_of(a), width(a)})};
  }

 private:
  int64_t width(const Array& a) const { return vectors_ == Vectors::none ? 0 : rows_of(a); }

  Vectors vectors_;
};

class Eigh final : public EigenRoutine {
 public:
  Eigh(Triangle triangle, Vectors vectors)
      : EigenRoutine("eigh", vectors, 10), triangle_(triangle) {}

  Eigen operator()(const Array& a) const {
    auto [values, basis] = factors_of(a, a.dtype());
    return {real(values), std::move(basis)};
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const Array& a = call.inputs[0];
    const Array change = hermitian_from(tangents[0].value(), triangle_);
    if (vectors() == Vectors::none) {
      const Array basis = eigh(a, triangle_).vectors;
      return pack({real(column_sums(conjugated(basis) * matmul(change, basis)))}, call.result);
    }
    const auto [values, basis] = unpack(call.result, a);
    const Array within = matmul(adjoint(basis), matmul(change, basis));
    return pack(
        {real(diagonal_of(within)), matmul(basis, scaled(within, reciprocal_gaps(real(values))))},
        call.result);
  }

 private:
  void kernel(Problems& problems) const override {
    cpu::linalg::eigh(problems, triangle_, vectors());
  }

  Triangle triangle_;
};

/// Takes from `change` what would alter each vector's length or the phase of its largest element,
/// both of which LAPACK fixes.
Array keeping_normalised(const Array& basis, const Array& change) {
  const Array stretch = as_row(real(column_sums(conjugated(basis) * change)));
  const Array largest = argmax(apply<"absolute">({basis}), {.axes = Dims{-2}, .keepdims = true});
  const Array relative = take_along_axis(change, largest, -2) / take_along_axis(basis, largest, -2);
  return change - basis * (stretch + relative - real(relative));
}

class Eig final : public EigenRoutine {
 public:
  explicit Eig(Vectors vectors) : EigenRoutine("eig", vectors, 40) {}

  Eigen operator()(const Array& a) const { return factors_of(a, DType::complex128); }

  Change tangent(const Call& call, std::span<const Change> tangents) const override;

 private:
  void kernel(Problems& problems) const override { cpu::linalg::eig(problems, vectors()); }
};

const Eigh lower_eigh(Triangle::lower, Vectors::complete);
const Eigh upper_eigh(Triangle::upper, Vectors::complete);
const Eigh lower_eigvalsh(Triangle::lower, Vectors::none);
const Eigh upper_eigvalsh(Triangle::upper, Vectors::none);
const Eig general_eig(Vectors::complete);
const Eig general_eigvals(Vectors::none);

Routine::Change Eig::tangent(const Call& call, std::span<const Change> tangents) const {
  const Array& a = call.inputs[0];
  if (a.size() == 0) return std::nullopt;
  const auto [values, basis] = vectors() == Vectors::none ? general_eig(a) : unpack(call.result, a);
  const Array within = solve(basis, matmul(tangents[0].value(), basis), IfSingular::nan);
  if (vectors() == Vectors::none) return pack({diagonal_of(within)}, call.result);
  const Array moved = matmul(basis, scaled(within, reciprocal_gaps(values)));
  return pack({diagonal_of(within), keeping_normalised(basis, moved)}, call.result);
}

bool has_real_eigenvalues(const Array& a, const Array& values) {
  if (is_complex(a.dtype()) || is_abstract(values)) return false;
  const Array known = untraced(values, "eig", Reading::decision);
  return concrete_number(any(imag(known)), "eig", Reading::decision).integer() == 0;
}

}  // namespace

Eigen eigh(const Array& a, Triangle triangle) {
  check_square("eigh", a);
  const Precision precision("eigh", {a.dtype()});
  const Eigh& routine = triangle == Triangle::lower ? lower_eigh : upper_eigh;
  const auto [values, vectors] = routine(precision.widen(a));
  return {precision.factor(values), precision.factor(vectors)};
}

Array eigvalsh(const Array& a, Triangle triangle) {
  check_square("eigvalsh", a);
  const Precision precision("eigvalsh", {a.dtype()});
  const Eigh& routine = triangle == Triangle::lower ? lower_eigvalsh : upper_eigvalsh;
  return precision.factor(routine(precision.widen(a)).values);
}

Eigen eig(const Array& a) {
  check_square("eig", a);
  const Precision precision("eig", {a.dtype()});
  const auto [values, vectors] = general_eig(precision.widen(a));
  if (has_real_eigenvalues(a, values)) {
    return {precision.factor(real(values)), precision.factor(real(vectors))};
  }
  return {precision.factor(values), precision.factor(vectors)};
}

Array eigvals(const Array& a) {
  check_square("eigvals", a);
  const Precision precision("eigvals", {a.dtype()});
  // A derivative needs the vectors, and LAPACK may order the values differently without them.
  const Eig& routine = is_differentiated(a) ? general_eig : general_eigvals;
  const Array values = routine(precision.widen(a)).values;
  return precision.factor(has_real_eigenvalues(a, values) ? real(values) : values);
}

}  // namespace plait::linalg

/// The singular value decomposition.
#include "array/linalg/algebra.h"
#include "array/linalg/matrix_routine.h"

namespace plait::linalg {
namespace {

/// For reduced factors.
Svd tangent_of(const Svd& factors, const Array& change) {
  const auto& [u, s, vh] = factors;
  const Array v = adjoint(vh);
  const Array on_v = matmul(change, v);
  const Array within = matmul(adjoint(u), on_v);
  const Array together = scaled(half(within + adjoint(within)), reciprocal_gaps(s));
  const Array apart =
      scaled(half(within - adjoint(within)), reciprocal_or_zero(as_row(s) + as_column(s)));
  Array of_u = matmul(u, together + apart);
  Array of_v = matmul(v, together - apart);

  // The longer vectors can also leave the space that they span.
  const Array reciprocals = as_row(apply<"divide">({Number(1), s}));
  if (rows_of(u) > rows_of(v)) of_u = of_u + scaled(on_v - matmul(u, within), reciprocals);
  if (rows_of(v) > rows_of(u)) {
    of_v = of_v + scaled(matmul(adjoint(change), u) - matmul(v, adjoint(within)), reciprocals);
  }
  return {of_u, real(diagonal_of(within)), adjoint(of_v)};
}

class SvdRoutine final : public MatrixRoutine {
 public:
  explicit SvdRoutine(Vectors vectors)
      : MatrixRoutine("svd", 1, Errors::from_data, vectors == Vectors::none ? 8 : 20),
        vectors_(vectors) {}

  Svd operator()(const Array& a) const {
    const int64_t size =
        depth_of(a) + rows_of(a) * width(a, rows_of(a)) + width(a, columns_of(a)) * columns_of(a);
    return unpack(call({a}, Dims{size}, a.dtype()), a);
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const Array& a = call.inputs[0];
    const Array& change = tangents[0].value();
    if (vectors_ == Vectors::none) return pack({singular_values_tangent(a, change)}, call.result);
    const auto [u, s, vh] = unpack(call.result, a);
    const int64_t depth = depth_of(a);
    const Svd moved = tangent_of({column_range(u, 0, depth), s, row_range(vh, 0, depth)}, change);
    const Array of_v = complete_tangent(matrix_transpose(vh), matrix_transpose(moved.vh));
    return pack({moved.s, complete_tangent(u, moved.u), matrix_transpose(of_v)}, call.result);
  }

 private:
  int64_t width(const Array& a, int64_t extent) const {
    if (vectors_ == Vectors::none) return 0;
    return vectors_ == Vectors::complete ? extent : depth_of(a);
  }

  Svd unpack(const Array& packed, const Array& a) const {
    Unpacker factors(packed);
    Array s = real(factors.next(Dims{depth_of(a)}));
    return {factors.next({rows_of(a), width(a, rows_of(a))}), std::move(s),
            factors.next({width(a, columns_of(a)), columns_of(a)})};
  }

  void kernel(Problems& problems) const override { cpu::linalg::svd(problems, vectors_); }

  Vectors vectors_;
};

const SvdRoutine values_only(Vectors::none);
const SvdRoutine reduced_svd(Vectors::reduced);
const SvdRoutine complete_svd(Vectors::complete);

}  // namespace

Svd svd(const Array& a, bool full_matrices) {
  check_matrices("svd", a);
  const Precision precision("svd", {a.dtype()});
  const auto [u, s, vh] = (full_matrices ? complete_svd : reduced_svd)(precision.widen(a));
  return {precision.factor(u), precision.factor(s), precision.factor(vh)};
}

Array svdvals(const Array& a) {
  check_matrices("svdvals", a);
  const Precision precision("svdvals", {a.dtype()});
  return precision.factor(values_only(precision.widen(a)).s);
}

}  // namespace plait::linalg

/// The QR factorisation.
#include "array/creation.h"
#include "array/functions/triangles.h"
#include "array/linalg/algebra.h"
#include "array/linalg/matrix_routine.h"

namespace plait::linalg {
namespace {

/// For reduced factors. The first columns of `a` fix `q`, so they must be independent.
Qr tangent_of(const Qr& factors, const Array& change) {
  const auto& [q, r] = factors;
  const int64_t depth = rows_of(r);
  const Array inverse = inv(column_range(r, 0, depth), IfSingular::nan);
  const Array relative = matmul(column_range(change, 0, depth), inverse);
  const Array within = matmul(adjoint(q), relative);
  const Array lower = lower_half(within);
  const Array turn = lower - adjoint(lower);
  return {relative + matmul(q, turn - within), triu(matmul(adjoint(q), change) - matmul(turn, r))};
}

class QrRoutine final : public MatrixRoutine {
 public:
  explicit QrRoutine(Vectors vectors)
      : MatrixRoutine("qr", 1, Errors::none, vectors == Vectors::none ? 2 : 4), vectors_(vectors) {}

  Qr operator()(const Array& a) const {
    const int64_t size = height(a) * columns_of(a) + rows_of(a) * width(a);
    return unpack(call({a}, Dims{size}, a.dtype()), a);
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const Array& a = call.inputs[0];
    const Array& change = tangents[0].value();
    if (vectors_ == Vectors::none) return pack({tangent_of(qr(a), change).r}, call.result);
    const auto [q, r] = unpack(call.result, a);
    const int64_t depth = depth_of(a);
    const Qr moved = tangent_of({column_range(q, 0, depth), row_range(r, 0, depth)}, change);
    return pack({moved.r, zeros_like(row_range(r, depth, height(a))), complete_tangent(q, moved.q)},
                call.result);
  }

 private:
  int64_t height(const Array& a) const {
    return vectors_ == Vectors::complete ? rows_of(a) : depth_of(a);
  }
  int64_t width(const Array& a) const { return vectors_ == Vectors::none ? 0 : height(a); }

  Qr unpack(const Array& packed, const Array& a) const {
    Unpacker factors(packed);
    Array r = factors.next({height(a), columns_of(a)});
    return {factors.next({rows_of(a), width(a)}), std::move(r)};
  }

  void kernel(Problems& problems) const override { cpu::linalg::qr(problems, vectors_); }

  Vectors vectors_;
};

class RawQr final : public MatrixRoutine {
 public:
  RawQr() : MatrixRoutine("qr in raw mode", 1, Errors::none, 2) {}

  Householder operator()(const Array& a) const {
    Unpacker factors(call({a}, Dims{rows_of(a) * columns_of(a) + depth_of(a)}, a.dtype()));
    return {factors.next({rows_of(a), columns_of(a)}), factors.next(Dims{depth_of(a)})};
  }

 private:
  void kernel(Problems& problems) const override { cpu::linalg::householder(problems); }
};

const QrRoutine triangle_only(Vectors::none);
const QrRoutine reduced_qr(Vectors::reduced);
const QrRoutine complete_qr(Vectors::complete);
const RawQr raw_qr;

}  // namespace

Qr qr(const Array& a, bool complete) {
  check_matrices("qr", a);
  const Precision precision("qr", {a.dtype()});
  const auto [q, r] = (complete ? complete_qr : reduced_qr)(precision.widen(a));
  return {precision.factor(q), precision.factor(r)};
}

Array qr_triangle(const Array& a) {
  check_matrices("qr", a);
  const Precision precision("qr", {a.dtype()});
  return precision.factor(triangle_only(precision.widen(a)).r);
}

Householder householder(const Array& a) {
  check_matrices("qr", a);
  const Precision precision("qr", {a.dtype()});
  const auto [reflectors, scales] = raw_qr(precision.widen(a));
  return {matrix_transpose(precision.factor(reflectors)), precision.factor(scales)};
}

}  // namespace plait::linalg

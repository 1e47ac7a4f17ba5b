/// Matrix products, and `numpy.linalg`'s functions on a matrix or on each of a stack. Several
/// results come as a structure, as in `auto [q, r] = linalg::qr(a)`.
#pragma once

#include <plait/array/elementwise.h>
#include <plait/array/functions.h>

namespace plait::inline api {

inline Array matmul(const Array& a, const Array& b) { return detail::call<"op.matmul">(a, b); }
inline Array dot(const Array& a, const Array& b) { return detail::call<"op.dot">(a, b); }
inline Array outer(const Array& a, const Array& b) { return expand_dims(ravel(a), 1) * ravel(b); }
inline Array trace(const Array& x, int64_t offset = 0, int64_t axis1 = 0, int64_t axis2 = 1) {
  return sum(diagonal(x, offset, axis1, axis2), -1);
}

namespace linalg {

struct SignedLogarithm {
  Array sign, logabsdet;
};
struct Qr {
  Array q, r;
};
struct Spectrum {
  Array eigenvalues, eigenvectors;
};
struct Svd {
  Array u, s, vh;
};
struct LeastSquares {
  Array x, residuals, rank, s;
};

inline Array solve(const Array& a, const Array& b) { return detail::call<"op.solve">(a, b); }
inline Array inv(const Array& a) { return detail::call<"op.inv">(a); }
inline Array pinv(const Array& a, double rcond = 1e-15) {
  return detail::call<"op.pinv">(a, rcond);
}
inline Array det(const Array& a) { return detail::call<"op.det">(a); }
inline Array cholesky(const Array& a, bool upper = false) {
  return detail::call<"op.cholesky">(a, upper);
}
inline Array eigvals(const Array& a) { return detail::call<"op.eigvals">(a); }
inline Array eigvalsh(const Array& a, bool upper = false) {
  return detail::call<"op.eigvalsh">(a, upper);
}
inline Array svdvals(const Array& a) { return detail::call<"op.svdvals">(a); }

inline Array vector_norm(const Array& x, double ord = 2, const Axes& axis = {},
                         bool keepdims = false) {
  return detail::call<"op.vector_norm">(x, ord, axis, keepdims);
}
/// Of a vector it is the length, and of a matrix the Frobenius norm.
inline Array norm(const Array& x) { return vector_norm(x); }

inline SignedLogarithm slogdet(const Array& a) {
  const auto parts = detail::call<"op.slogdet">(a).as<ffi::List>();
  return {parts[0], parts[1]};
}
inline Qr qr(const Array& a, bool complete = false) {
  const auto parts = detail::call<"op.qr">(a, complete).as<ffi::List>();
  return {parts[0], parts[1]};
}
inline Spectrum eig(const Array& a) {
  const auto parts = detail::call<"op.eig">(a).as<ffi::List>();
  return {parts[0], parts[1]};
}
inline Spectrum eigh(const Array& a, bool upper = false) {
  const auto parts = detail::call<"op.eigh">(a, upper).as<ffi::List>();
  return {parts[0], parts[1]};
}
inline Svd svd(const Array& a, bool full_matrices = true) {
  const auto parts = detail::call<"op.svd">(a, full_matrices).as<ffi::List>();
  return {parts[0], parts[1], parts[2]};
}
inline LeastSquares lstsq(const Array& a, const Array& b) {
  const auto parts = detail::call<"op.lstsq">(a, b).as<ffi::List>();
  return {parts[0], parts[1], parts[2], parts[3]};
}

}  // namespace linalg
}  // namespace plait::inline api

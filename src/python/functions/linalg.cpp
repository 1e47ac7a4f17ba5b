/// The compiled part of `plait.linalg`. The package gives it NumPy's signatures, and passes it only
/// plait's own arrays.
#include "array/linalg/linalg.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

using linalg::IfSingular;
using linalg::Triangle;

template <class... Arrays>
nb::object as_tuple(Arrays&... arrays) {
  return nb::make_tuple(wrap(std::move(arrays))...);
}

nb::object wrap_eigen(linalg::Eigen eigen) { return as_tuple(eigen.values, eigen.vectors); }

Triangle triangle_for(bool upper) { return upper ? Triangle::upper : Triangle::lower; }

template <class Lambda>
void define(nb::module_& module, std::string_view signature, Lambda body) {
  define_function(module, concat("linalg_", signature), "Serves `plait.linalg`.", body);
}

void define_systems(nb::module_& module) {
  define(module, "solve(a, b, /)",
         [](const Array& a, const Array& b) { return linalg::solve(a, b); });
  define(module, "inv(a, /, nan_if_singular=False)", [](const Array& a, bool nan_if_singular) {
    return linalg::inv(a, nan_if_singular ? IfSingular::nan : IfSingular::raise);
  });
  define(module, "det(a, /)", [](const Array& a) { return linalg::det(a); });
  define(module, "slogdet(a, /)", [](const Array& a) {
    auto [sign, logarithm] = linalg::slogdet(a);
    return as_tuple(sign, logarithm);
  });
  define(module, "pinv(a, rcond, hermitian, /)",
         [](const Array& a, const Array& rcond, bool hermitian) {
           return linalg::pinv(a, rcond, hermitian);
         });
  define(module, "lstsq(a, b, rcond, /)", [](const Array& a, const Array& b, nb::handle rcond) {
    auto [x, residuals, rank, s] =
        linalg::lstsq(a, b, rcond.is_none() ? std::optional<Array>() : to_array(rcond));
    return as_tuple(x, residuals, rank, s);
  });
}

void define_triangular_factors(nb::module_& module) {
  define(module, "cholesky(a, upper, /)",
         [](const Array& a, bool upper) { return linalg::cholesky(a, triangle_for(upper)); });
  define(module, "qr(a, complete, /)", [](const Array& a, bool complete) {
    auto [q, r] = linalg::qr(a, complete);
    return as_tuple(q, r);
  });
  define(module, "qr_triangle(a, /)", [](const Array& a) { return linalg::qr_triangle(a); });
  define(module, "householder(a, /)", [](const Array& a) {
    auto [reflectors, scales] = linalg::householder(a);
    return as_tuple(reflectors, scales);
  });
}

void define_spectra(nb::module_& module) {
  define(module, "eigh(a, upper, /)", [](const Array& a, bool upper) {
    return wrap_eigen(linalg::eigh(a, triangle_for(upper)));
  });
  define(module, "eigvalsh(a, upper, /)",
         [](const Array& a, bool upper) { return linalg::eigvalsh(a, triangle_for(upper)); });
  define(module, "eig(a, /)", [](const Array& a) { return wrap_eigen(linalg::eig(a)); });
  define(module, "eigvals(a, /)", [](const Array& a) { return linalg::eigvals(a); });
  define(module, "svd(a, full_matrices, /)", [](const Array& a, bool full_matrices) {
    auto [u, s, vh] = linalg::svd(a, full_matrices);
    return as_tuple(u, s, vh);
  });
  define(module, "svdvals(a, /)", [](const Array& a) { return linalg::svdvals(a); });
}

}  // namespace

void define_linalg(nb::module_& module) {
  define_systems(module);
  define_triangular_factors(module);
  define_spectra(module);
  define(module, "vector_norm(x, order, axis, keepdims, /)",
         [](const Array& x, double order, const std::optional<Dims>& axes, bool keepdims) {
           return linalg::vector_norm(x, order, axes, keepdims);
         });
}

}  // namespace plait::python

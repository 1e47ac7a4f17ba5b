/// Puts linear algebra in the registry. A function with several results returns a list.
#include "array/abi/registration.h"

#include <vector>

#include "array/linalg/linalg.h"
#include "array/number.h"

namespace plait::linalg {
namespace {

using Flag = std::optional<bool>;
using Arrays = std::vector<Array>;

template <class Callable>
void add(std::string_view signature, Callable callable) {
  register_operation(signature, callable);
}

Triangle triangle_for(Flag upper) {
  return upper.value_or(false) ? Triangle::upper : Triangle::lower;
}

Arrays listed(const Eigen& eigen) { return {eigen.values, eigen.vectors}; }

void add_systems() {
  add("solve(a, b)", [](const Array& a, const Array& b) { return solve(a, b); });
  add("inv(a)", [](const Array& a) { return inv(a); });
  add("det(a)", det);
  add("slogdet(a)", [](const Array& a) -> Arrays {
    const auto [sign, logarithm] = slogdet(a);
    return {sign, logarithm};
  });
  add("pinv(a, rcond)",
      [](const Array& a, double rcond) { return pinv(a, Number(rcond).to_array(DType::float64)); });
  add("lstsq(a, b)", [](const Array& a, const Array& b) -> Arrays {
    const auto [x, residuals, rank, s] = lstsq(a, b);
    return {x, residuals, rank, s};
  });
}

void add_factorisations() {
  add("cholesky(a, upper)",
      [](const Array& a, Flag upper) { return cholesky(a, triangle_for(upper)); });
  add("qr(a, complete)", [](const Array& a, Flag complete) -> Arrays {
    const auto [q, r] = qr(a, complete.value_or(false));
    return {q, r};
  });
  add("eigh(a, upper)",
      [](const Array& a, Flag upper) { return listed(eigh(a, triangle_for(upper))); });
  add("eigvalsh(a, upper)",
      [](const Array& a, Flag upper) { return eigvalsh(a, triangle_for(upper)); });
  add("eig(a)", [](const Array& a) { return listed(eig(a)); });
  add("eigvals(a)", eigvals);
  add("svd(a, full_matrices)", [](const Array& a, Flag full_matrices) -> Arrays {
    const auto [u, s, vh] = svd(a, full_matrices.value_or(true));
    return {u, s, vh};
  });
  add("svdvals(a)", svdvals);
}

[[maybe_unused]] const bool registered = [] {
  add_systems();
  add_factorisations();
  add("vector_norm(x, ord, axis, keepdims)", [](const Array& x, std::optional<double> order,
                                                const std::optional<Dims>& axes, Flag keepdims) {
    return vector_norm(x, order.value_or(2), axes, keepdims.value_or(false));
  });
  return true;
}();

}  // namespace
}  // namespace plait::linalg

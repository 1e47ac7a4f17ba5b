/// A module of small array programs, each exported under the NumPy code that it should equal. They
/// take `x`, float64 of shape (3, 4), `a`, a positive definite 3 by 3, and `i`, some of x's rows.
#include <plait/plait.h>

#include <array>
#include <complex>
#include <sstream>

using namespace plait;

namespace {

using Program = Any (*)(Array x, Array a, Array i);

#define SAME(numpy, ...)                                                                     \
  {numpy,                                                                                    \
   []([[maybe_unused]] Array x, [[maybe_unused]] Array a, [[maybe_unused]] Array i) -> Any { \
     return __VA_ARGS__;                                                                     \
   }}
#define WRITES(numpy, ...) SAME(numpy, ((__VA_ARGS__), x))

template <class Parts>
Arrays both(const Parts& parts) {
  const auto& [first, second] = parts;
  return {first, second};
}

const std::pair<const char*, Program> programs[] = {
    SAME("-x + 2 * x * x - 1 / (+x) + x % 0.3", -x + 2 * x * x - 1 / (+x) + x % 0.3),
    SAME("[x < 0, 0 <= x, x > x[0], x >= 1, x == x[0], 1 != x]",
         Arrays{x<0, 0 <= x, x> x[0], x >= 1, x == x[0], 1 != x}),
    SAME("[~i & 5, i | 4, 3 ^ i, 1 << i + 1, i >> 1]",
         Arrays{~i & 5, i | 4, 3 ^ i, 1 << (i + 1), i >> 1}),
    SAME("x.astype('f') * 2.0 + True", x.astype(float32) * 2.0 + true),
    SAME("x.astype('f') * (1 + 2j)", x.astype("float32") * std::complex(1.0, 2.0)),
    SAME("i.astype('B') + 1", i.astype(uint8) + size_t{1}),
    SAME("where(x > 0, clip(x, 0.2, 0.5), round(x, 1))",
         where(x > 0, clip(x, 0.2, 0.5), round(x, 1))),
    SAME("arctan2(exp(x), 2) + power(abs(x), 1.5)", arctan2(exp(x), 2) + power(abs(x), 1.5)),

    SAME("[array([1.5, 2]), array([[1, 2], [3, 4]], 'i'), array([[[1.0], [2]]], 'f'), array(True)]",
         Arrays{array({1.5, 2.0}), array({{1, 2}, {3, 4}}), array({{{1}, {2}}}, float32),
                array(true)}),
    SAME("[array([1, 2], 'h'), array([True, False]), array([[1.0], [2]]), array([1j], 'F')]",
         Arrays{array(std::vector<int16_t>{1, 2}), array(std::vector{true, false}),
                array(std::vector<std::vector<double>>{{1}, {2}}),
                array(std::array{std::complex(0.F, 1.F)})}),
    SAME("[array([[0], [1]], 'B'), array([]), array(2.5)]",
         Arrays{array(std::array<uint8_t, 2>{0, 1}.data(), {2, 1}), Array(), 2.5}),
    SAME("[zeros(0), zeros(()), ones((2, 3), 'e'), full(2, 7), empty((0, 2), '?')]",
         Arrays{zeros(0), zeros({}), ones({size_t{2}, 3}, float16), full(2, 7),
                empty({0, 2}, bool_)}),
    SAME("[zeros_like(i), ones_like(x, 'D'), full_like(x, 2), empty_like(x[:0])]",
         Arrays{zeros_like(i), ones_like(x, complex128), full_like(x, 2), empty_like(x[slice(0)])}),
    SAME("[arange(3), arange(-3, 0), arange(1, 2, 0.25), arange(2, dtype='f')]",
         Arrays{arange(3), arange(-3, 0), arange(1, 2, 0.25), arange(2, float32)}),
    SAME("[linspace(0, 1), linspace(0, 1, 4, False), eye(2, 3, 1), identity(2, 'b')]",
         Arrays{linspace(0, 1), linspace(0, 1, 4, false), eye(2, 3, 1), identity(2, int8)}),

    SAME("[sum(x), prod(x, 0), mean(x, (0, 1)), min(x, -1, keepdims=True), max(x, keepdims=True)]",
         Arrays{sum(x), prod(x, 0), mean(x, {0, 1}), min(x, -1, true), max(x, {}, true)}),
    SAME(
        "[argmin(x), argmax(x, 1), any(x > 0, 0), all(x > 0), var(x, 0, ddof=1), std(x)]",
        Arrays{argmin(x), argmax(x, 1), any(x > 0, 0), all(x > 0), var(x, 0, false, 1), stddev(x)}),
    SAME("[cumsum(x), cumprod(x, 1)]", Arrays{cumsum(x), cumprod(x, 1)}),
    SAME("[reshape(x, (2, -1)), ravel(x.T), x.flatten(), transpose(x, (1, 0)), x.mT, x.view('l')]",
         Arrays{reshape(x, {2, -1}), ravel(x.T()), flatten(x), transpose(x, {1, 0}),
                matrix_transpose(x), view(x, int64)}),
    SAME("[swapaxes(x, 0, 1), moveaxis(x, 0, -1), squeeze(x[:1]), expand_dims(x, (0, 2)), flip(x)]",
         Arrays{swapaxes(x, 0, 1), moveaxis(x, 0, -1), squeeze(x[slice(1)]), expand_dims(x, {0, 2}),
                flip(x)}),
    SAME("[real(x), imag(x), broadcast_to(x[0], (2, 4)), diagonal(x, 1), trace(x), outer(i, x)]",
         Arrays{real(x), imag(x), broadcast_to(x[0], {2, 4}), diagonal(x, 1), trace(x),
                outer(i, x)}),
    SAME("lib.stride_tricks.sliding_window_view(x, 2, 1)", sliding_window_view(x, 2, 1)),
    SAME("[concatenate([x, a], 1), stack([x, x]), hstack([x, a]), vstack([x, x[0]])]",
         Arrays{concatenate({x, a}, 1), stack({x, x}), hstack({x, a}), vstack({x, x[0]})}),
    SAME("[repeat(x, 2), repeat(x, i + 1, 0)]", Arrays{repeat(x, 2), repeat(x, i + 1, 0)}),
    SAME("[split(x, 2, 1), split(x, [2], 0), array_split(x, 2), unstack(x), nonzero(x > 0)]",
         std::vector{split(x, 2, 1), split(x, {2}, 0), array_split(x, 2), unstack(x),
                     nonzero(x > 0)}),
    SAME("[take(x, i, 1), take_along_axis(x, i[:, None], 1), flatnonzero(i), tril(x), triu(x, 1)]",
         Arrays{take(x, i, 1), take_along_axis(x, i(slice(), newaxis)), flatnonzero(i), tril(x),
                triu(x, 1)}),
    SAME("[sort(x), -sort(-x, 0), argsort(x), sort(x)[:, 1], argsort(x)[:, 1]]",
         Arrays{sort(x), sort(x, 0, true), argsort(x), partition(x, 1)(ellipsis, 1),
                argpartition(x, 1)(ellipsis, 1)}),
    SAME("[lexsort([x[:, 0], i]), searchsorted([0, 2], i, 'right'), bincount(i, a[0], 5)]",
         Arrays{lexsort({x(slice(), 0), i}), searchsorted(array({0, 2}), i, true),
                bincount(i, a[0], 5)}),

    SAME("[a @ x, dot(x[0], x[1]), linalg.solve(a, x), linalg.inv(a), linalg.pinv(x)]",
         Arrays{matmul(a, x), dot(x[0], x[1]), linalg::solve(a, x), linalg::inv(a),
                linalg::pinv(x)}),
    SAME(
        "[linalg.det(a), linalg.cholesky(a), linalg.norm(x), linalg.norm(x, 1, 0)]",
        Arrays{linalg::det(a), linalg::cholesky(a), linalg::norm(x), linalg::vector_norm(x, 1, 0)}),
    SAME("[linalg.eigvalsh(a), sort(linalg.eigvals(a).real), linalg.svdvals(x)]",
         Arrays{linalg::eigvalsh(a), sort(linalg::eigvals(a)), linalg::svdvals(x)}),
    SAME("[linalg.slogdet(-a), linalg.qr(x), linalg.eigh(a), [*map(real, linalg.eig(a))]]",
         std::vector{both(linalg::slogdet(-a)), both(linalg::qr(x)), both(linalg::eigh(a)),
                     both(linalg::eig(a))}),
    SAME("[linalg.svd(x).Vh, linalg.svd(x, False).S, linalg.lstsq(x.T, x[0] ** 2)[1]]",
         Arrays{linalg::svd(x).vh, linalg::svd(x, false).s,
                linalg::lstsq(x.T(), square(x[0])).residuals}),

    SAME("[maximum(x.T @ a.T + a[0], 0), exp(x) / sum(exp(x), 0), x[None, :2, ::2] * 3]",
         Arrays{nn::relu(nn::linear(x.T(), a, a[0])), nn::softmax(x, 0),
                nn::conv2d(x(newaxis, slice(2)), full({1, 1, 1, 1}, 3.0), none, Shape{1, 2},
                           "valid")}),

    SAME("[x[1], x[-1, 2], x[1][2], x[::-1, 1::2], x[..., None, -1], x[()], x[5:]]",
         Arrays{x[1], x(-1, 2), x[1][2], x(slice(none, none, -1), slice(1, {}, 2)),
                x(ellipsis, newaxis, -1), x(), x[slice(5, none)]}),
    SAME("[x[i], x[i, i], x[1:, i], x[x > 0], x[i > 0, 1], x[argmax(i)]]",
         Arrays{x[i], x(i, i), x(slice(1, none), i), x[x > 0], x(i > 0, 1), x[argmax(i)]}),
    WRITES("x[0] = x[1]; x[2, 3] = 7; x[:, 0] = i", x[0] = x[1], x(2, 3) = 7, x(slice(), 0) = i),
    WRITES("x[0][1] = 5; x[1:] = x[:-1]; x[0, 0] = 1", x[0][1] = 5,
           x[slice(1, none)] = x[slice(-1)], x.set({0, 0}, 1)),
    WRITES("x[x < 0] = 0; x[i, 1] = a[0]; x[i > 0] = x[:2]", x[x < 0] = 0, x(i, 1) = a[0],
           x[i > 0] = x[slice(2)]),
    WRITES("x[i] += 1; x[0, 0] *= 3; x[x > 1] -= 2; x[1:] /= x[:-1]", x[i] += 1, x(0, 0) *= 3,
           x[x > 1] -= 2, x[slice(1, none)] /= x[slice(-1)]),
    WRITES("x += 1; x %= 0.7; t = x.T; t *= i", x += 1, x %= 0.7, x.T() *= i),
    WRITES("i <<= 3; i |= 5; i ^= 1; i &= 30; i >>= 1; x[:, 0] = i", i <<= 3, i |= 5, i ^= 1,
           i &= 30, i >>= 1, x(slice(), 0) = i),
};

// clang-format off
int64_t twice(plait::Function f, int64_t x) { return f(f(x)).as<int64_t>(); }
plait::Array norm(plait::Array x) { return plait::sqrt(plait::sum(x * x)); }
// clang-format on

std::string printed(const Array& x) {
  std::ostringstream out;
  out << x.dtype() << ' ' << x.shape() << ' ' << x;
  return out.str();
}

}  // namespace

PLAIT_MODULE(module) {
  std::vector<std::pair<std::string, Function>> exported;
  for (const auto& [numpy, program] : programs) exported.emplace_back(numpy, program);
  module.set("programs", exported);
  module.def("twice", twice).def("norm", norm).def("printed", printed);
  module.def("scale", [](const Array& x, const Operand& factor) { return x * factor; });
  module.def("rectify", [](const Array& x) { x[x < 0] = 0; });
  module.def("slope", [](const Function& f, const Array& x) { return grad(f)(x); });
  module.set("grad_of_norm", grad(norm));
}

/// Functions of sampled signals: convolution, correlation and interpolation.
#include "array/functions/correlation.h"
#include "array/functions/interpolation.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

Lags to_lags(nb::handle mode) {
  if (!PyUnicode_Check(mode.ptr())) throw NotNative("a mode of ", repr_of(mode));
  const auto is = [&](const char* name) {
    return PyUnicode_CompareWithASCIIString(mode.ptr(), name) == 0;
  };
  if (is("full")) return Lags::full;
  if (is("same")) return Lags::same;
  if (is("valid")) return Lags::valid;
  throw ValueError("the mode must be 'full', 'same' or 'valid', not ", repr_of(mode));
}

}  // namespace

void define_signals(nb::module_& module) {
  define_function(
      module, "convolve(a, v, mode='full')",
      "The convolution of two vectors: all of it, as much as the longer, or its valid middle.",
      [](const Array& a, const Array& v, nb::handle mode) {
        return convolve(a, v, to_lags(mode));
      });
  define_function(
      module, "correlate(a, v, mode='valid')",
      "The sum of `a[n + k] * conj(v[n])` for each lag `k`. The modes are those of `convolve`.",
      [](const Array& a, const Array& v, nb::handle mode) {
        return correlate(a, v, to_lags(mode));
      });
  define_function(module, "_interpolate(x, xp, fp)",
                  "As `interp`, for real values that hold beyond the ends.",
                  [](const Array& points, const Array& knots, const Array& values) {
                    return interpolate(points, knots, values);
                  });
}

}  // namespace plait::python

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace nb = nanobind;

using Floats = const nb::ndarray<const float, nb::ndim<1>, nb::device::cpu>&;

NB_MODULE(with_nanobind, module) {
  module.def("add", [](int64_t a, int64_t b) { return a + b; });
  module.def("firsts", [](Floats x, Floats y, Floats z) { return x(0) + y(0) + z(0); });
  module.def("call", [](const nb::callable& f, int64_t x) { return nb::cast<int64_t>(f(x)); });
}

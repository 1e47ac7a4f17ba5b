#include <plait/plait.h>

using Floats = const plait::Elements<const float>&;

PLAIT_MODULE(module) {
  module.def("add", [](int64_t a, int64_t b) { return a + b; });
  module.def("firsts", [](Floats x, Floats y, Floats z) { return x(0) + y(0) + z(0); });
  module.def("ranks", [](plait::Array x, plait::Array y, plait::Array z) {
    return x.ndim() + y.ndim() + z.ndim();
  });
  module.def("call", [](const plait::Function& f, int64_t x) { return f(x).as<int64_t>(); });
}

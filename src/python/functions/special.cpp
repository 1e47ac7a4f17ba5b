/// The element-wise operations that NumPy has no ufunc for. The package gives them public names.
#include <array>
#include <string_view>

#include "array/elementwise.h"
#include "python/bindings.h"
#include "python/calls/parameters.h"

namespace plait::python {

void define_special(nb::module_& module) {
  for (const std::string_view name : {"erf", "erfc", "expit", "logit"}) {
    const auto function = [op = &op_named(name)](nb::handle x, nb::handle destination) {
      const OperandArgument operand(x);
      const Output out(destination);
      return out.result_of(
          [&] { return apply(*op, std::array<Operand, 1>{operand}, {.out = out.get()}); });
    };
    module.def(concat("_", name).c_str(), function, nb::arg("x").none(), nb::arg("out").none());
  }
  module.def("random_uniform", [](nb::handle key, nb::handle counter) {
    return wrap(apply<"random_uniform">({OperandArgument(key), OperandArgument(counter)}));
  });
}

}  // namespace plait::python

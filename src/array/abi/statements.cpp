/// Puts in the registry, as "array.<name>", what Python does to an array by its syntax and built-in
/// functions. Indexing is in registration_indexing.cpp.
#include <complex>
#include <vector>

#include "array/abi/registration.h"
#include "array/elementwise.h"
#include "array/evaluation/evaluate.h"
#include "array/functions/printing.h"

namespace plait {
namespace {

/// A scalar never changes, so the caller rebinds its name to the result.
Array update(const Array& target, std::string_view name, const OwnedOperand& operand) {
  const Op* const op = find_op(name);
  if (op == nullptr || op->family != Family::elementwise || op->arity != 2) {
    throw ValueError("'", name, "' is not an element-wise operation on two operands");
  }
  return plait::apply(*op, {target, operand}, {.out = target.is_scalar() ? nullptr : &target});
}

Array complex_number(double real, double imaginary) {
  Array scalar = Number(std::complex(real, imaginary)).to_array(DType::complex128);
  scalar.set_scalar(true);
  scalar.set_weak(true);
  return scalar;
}

[[maybe_unused]] const bool registered = [] {
  using Arrays = const std::vector<Array>&;
  register_engine_function("array.update(x, operation, operand)", update);
  register_engine_function("array.complex(real, imag)", complex_number);
  register_engine_function("array.str(x)", to_text);
  register_engine_function("array.eval(arrays)", [](Arrays arrays) { evaluate(arrays); });
  register_engine_function("array.explain(arrays)", [](Arrays arrays) { return explain(arrays); });
  return true;
}();

}  // namespace
}  // namespace plait

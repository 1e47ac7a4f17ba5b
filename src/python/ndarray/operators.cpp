/// Python's operators on arrays.
#include <array>
#include <cmath>
#include <functional>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/reduction.h"
#include "python/bindings.h"
#include "python/calls/error_state.h"
#include "python/calls/fallback.h"
#include "python/calls/numpy_changes.h"
#include "python/calls/operands.h"
#include "python/calls/placing.h"
#include "python/ndarray/scalar_shortcuts.h"
#include "python/numpy_api.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

nb::object not_implemented() { return nb::borrow(Py_NotImplemented); }
bool is_text(PyObject* object) { return PyUnicode_Check(object) || PyBytes_Check(object); }
bool is_scalar(PyObject* object) { return is_array(object) && array_of(object).is_scalar(); }

bool is_array_like(PyObject* object) {
  if (is_text(object)) return false;
  return PySequence_Check(object) != 0 || PyArray_IsAnyScalar(object) ||
         PyObject_CheckBuffer(object) != 0 || nb::hasattr(object, "__array__") ||
         nb::hasattr(object, "__array_interface__") ||
         checked(PyObject_IsInstance(object, import_from("numbers", "Number").ptr())) != 0;
}

/// Any other object gets the chance to handle the operation itself.
bool is_operand(PyObject* object) {
  return is_exact_array(object) || is_python_number(object) || PyArray_IsScalar(object, Number) ||
         (is_array_like(object) && !overrides_numpy(object));
}

/// Runs `body`, or NumPy's ufunc `name` if one of the operands is not native.
template <class Body>
PyObject* run_operator(std::string_view name, std::initializer_list<PyObject*> operands,
                       Body body) {
  const auto placed = [&] {
    const CallDevice there(name, operands);
    return there.place(body());
  };
  return natively_or(placed,
                     [&] { return call_numpy("numpy", std::string(name).c_str(), operands); });
}

bool is_weak(PyObject* object) {
  return is_array(object) ? array_of(object).is_weak() : is_python_number(object);
}

/// Python's arithmetic on its own floats gives another, and so does that on their stand-ins.
nb::object weak_if(bool operands_are_weak, nb::object result) {
  if (operands_are_weak) [[unlikely]] {
    Array& array = object_of(result).array();
    array.set_weak(is_inexact(array.dtype()));
  }
  return result;
}

bool has_arithmetic(PyObject* object) {
  const PyNumberMethods* const methods = Py_TYPE(object)->tp_as_number;
  return methods != nullptr && (methods->nb_add != nullptr || methods->nb_multiply != nullptr);
}

/// Another library's array may know NumPy's arrays, and not plait's. An object that knows neither,
/// such as a `timedelta`, may know their elements.
nb::object leave_to_other(const Op& op, PyObject* left, PyObject* right) {
  PyObject* other = is_array(left) ? right : left;
  const bool may_suit_numpy =
      overrides_numpy(other) ? nb::hasattr(other, "shape") : has_arithmetic(other);
  if (!may_suit_numpy) return not_implemented();
  return call_python(import_from("plait._dispatch", "foreign_operator"),
                     nb::str(op.name.data(), op.name.size()), left, right);
}

nb::object combine(const Op& op, PyObject* left, PyObject* right) {
  if (!is_operand(left) || !is_operand(right)) return leave_to_other(op, left, right);
  const OperandArgument first(left);
  const OperandArgument second(right);
  const std::array<Operand, 2> operands{first, second};
  return weak_if(is_weak(left) && is_weak(right),
                 new_array([&] { return watched_apply(op, operands, {}, Spelling::symbol); }));
}

PyObject* apply_binary(const Op& op, PyObject* left, PyObject* right) {
  return run_operator(op.name, {left, right}, [&] { return combine(op, left, right); });
}

PyObject* apply_in_place(const Op& op, PyObject* self, PyObject* other) {
  return run_operator(op.name, {self, other, self}, [&] {
    const OperandArgument second(other);
    const std::array<Operand, 2> operands{array_of(self), second};
    watched_apply(op, operands, {.out = &array_of(self)}, Spelling::symbol);
    return nb::borrow(self);
  });
}

/// `OnScalars` is the function object that does the same, if there is one.
template <OpName name, class OnScalars = void>
PyObject* binary(PyObject* left, PyObject* right) {
  if constexpr (!std::is_void_v<OnScalars>) {
    PyObject* result = guarded(
        [&] { return watched_errors() == 0 ? shortcut<OnScalars>(left, right) : nb::object(); });
    if (result != nullptr || PyErr_Occurred() != nullptr) return result;
  }
  return apply_binary(op<name>(), left, right);
}

template <OpName name, binaryfunc rebind = binary<name>>
PyObject* in_place(PyObject* self, PyObject* other) {
  return array_of(self).is_scalar() ? rebind(self, other) : apply_in_place(op<name>(), self, other);
}

template <OpName name, double (*on_double)(double) = nullptr>
PyObject* unary(PyObject* self) {
  return run_operator(name.letters, {self}, [self] {
    if constexpr (on_double != nullptr) {
      if (const auto value = peek_scalar<double>(self)) return new_scalar(on_double(*value));
    }
    const std::array<Operand, 1> operand{array_of(self)};
    return weak_if(is_weak(self), new_array([&] {
                     return watched_apply(op_for(op<name>(), operand), operand, {},
                                          Spelling::symbol);
                   }));
  });
}

double negated(double value) { return -value; }
double magnitude(double value) { return std::fabs(value); }

/// `[0] * n` repeats the list, as it does for NumPy's scalars.
PyObject* multiply(PyObject* left, PyObject* right) {
  const auto repeats = [](PyObject* sequence, PyObject* count) {
    const PyTypeObject* type = Py_TYPE(sequence);
    const bool multiplies =
        type->tp_as_number != nullptr && type->tp_as_number->nb_multiply != nullptr;
    return !multiplies && type->tp_as_sequence != nullptr &&
           type->tp_as_sequence->sq_repeat != nullptr && is_scalar(count);
  };
  if (repeats(left, right) || repeats(right, left)) Py_RETURN_NOTIMPLEMENTED;
  return binary<"multiply", std::multiplies<>>(left, right);
}

/// NumPy's arrays, but not its scalars, take `** 2` as `square`, which has other types for bools.
bool is_squaring(PyObject* base, PyObject* exponent) {
  return is_array(base) && !array_of(base).is_scalar() && PyLong_CheckExact(exponent) &&
         peek_number<int64_t>(exponent) == 2;
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return is_squaring(base, exponent) ? unary<"square">(base) : binary<"power">(base, exponent);
}

PyObject* power_in_place(PyObject* self, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  if (!is_squaring(self, exponent)) return in_place<"power">(self, exponent);
  return run_operator("square", {self, self}, [self] {
    const std::array<Operand, 1> operand{array_of(self)};
    watched_apply(op<"square">(), operand, {.out = &array_of(self)}, Spelling::symbol);
    return nb::borrow(self);
  });
}

PyObject* divide_with_remainder(PyObject* left, PyObject* right) {
  return run_operator("divmod", {left, right}, [&]() -> nb::object {
    nb::object quotient = combine(op<"floor_divide">(), left, right);
    if (quotient.is(Py_NotImplemented)) return quotient;
    return nb::make_tuple(quotient, combine(op<"remainder">(), left, right));
  });
}

/// Whether it is a matrix that only the caller holds, which is nearly always a temporary.
bool is_temporary_matrix(PyObject* object) {
  return Py_REFCNT(object) == 1 && is_exact_array(object) && array_of(object).ndim() == 2;
}

Array matmul_of_temporary(const Array& a, const Array& b, const Array* out) {
  std::optional<Array> fused = out == nullptr ? fused_matmul(a, b) : std::nullopt;
  return fused ? *std::move(fused) : matmul(a, b, out);
}

PyObject* multiply_matrices(PyObject* left, PyObject* right) {
  const auto product =
      is_temporary_matrix(left) || is_temporary_matrix(right) ? matmul_of_temporary : matmul;
  return run_operator("matmul", {left, right}, [&] {
    if (!is_operand(left) || !is_operand(right)) return not_implemented();
    return new_array([&] {
      return watched_product("matmul", product, ArrayArgument(left), ArrayArgument(right), nullptr);
    });
  });
}

PyObject* multiply_matrices_in_place(PyObject* self, PyObject* other) {
  return run_operator("matmul", {self, other, self}, [&] {
    const ArrayArgument argument(other);
    const Array& second = argument;
    if (second.ndim() < 2) {
      throw ValueError("in-place matmul needs a matrix on the right, not shape ", second.shape());
    }
    watched_product("matmul", matmul, array_of(self), second, &array_of(self));
    return nb::borrow(self);
  });
}

/// No number equals None or text.
template <OpName name, class OnScalars>
PyObject* equality(PyObject* self, PyObject* other) {
  if (other != Py_None && !is_text(other)) return binary<name, OnScalars>(self, other);
  return guarded([self] {
    const OnDevice there(array_of(self).device());
    Array result = full_like(array_of(self), Number(OnScalars()(0, 1)), {.dtype = DType::boolean});
    result.set_scalar(result.ndim() == 0);
    return wrap(std::move(result));
  });
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  switch (relation) {
    case Py_LT: return binary<"less", std::less<>>(self, other);
    case Py_LE: return binary<"less_equal", std::less_equal<>>(self, other);
    case Py_GT: return binary<"greater", std::greater<>>(self, other);
    case Py_GE: return binary<"greater_equal", std::greater_equal<>>(self, other);
    case Py_EQ: return equality<"equal", std::equal_to<>>(self, other);
    default: return equality<"not_equal", std::not_equal_to<>>(self, other);
  }
}

int contains(PyObject* self, PyObject* value) {
  return guarded([&] {
    const OnDevice there(array_of(self).device());
    const nb::object matches = checked(PyObject_RichCompare(self, value, Py_EQ));
    return checked(PyObject_IsTrue(wrap(any(to_array(matches))).ptr()));
  });
}

template <OpName name, class OnScalars>
void add_binary(Slots& slots, int slot, int in_place_slot) {
  slots.add(slot, binary<name, OnScalars>);
  slots.add(in_place_slot, in_place<name, binary<name, OnScalars>>);
}

}  // namespace

void add_operator_slots(Slots& slots) {
  add_binary<"add", std::plus<>>(slots, Py_nb_add, Py_nb_inplace_add);
  add_binary<"subtract", std::minus<>>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_binary<"divide", Ratio>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_binary<"floor_divide", OnNaturals<std::divides<>>>(slots, Py_nb_floor_divide,
                                                         Py_nb_inplace_floor_divide);
  add_binary<"remainder", OnNaturals<std::modulus<>>>(slots, Py_nb_remainder,
                                                      Py_nb_inplace_remainder);
  add_binary<"left_shift", Shift<true>>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_binary<"right_shift", Shift<false>>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  add_binary<"bitwise_and", std::bit_and<>>(slots, Py_nb_and, Py_nb_inplace_and);
  add_binary<"bitwise_or", std::bit_or<>>(slots, Py_nb_or, Py_nb_inplace_or);
  add_binary<"bitwise_xor", std::bit_xor<>>(slots, Py_nb_xor, Py_nb_inplace_xor);
  slots.add(Py_nb_multiply, multiply);
  slots.add(Py_nb_inplace_multiply, in_place<"multiply", multiply>);
  slots.add(Py_nb_power, power);
  slots.add(Py_nb_inplace_power, power_in_place);
  slots.add(Py_nb_divmod, divide_with_remainder);
  slots.add(Py_nb_matrix_multiply, multiply_matrices);
  slots.add(Py_nb_inplace_matrix_multiply, multiply_matrices_in_place);
  slots.add(Py_nb_negative, unary<"negative", negated>);
  slots.add(Py_nb_positive, unary<"positive">);
  slots.add(Py_nb_absolute, unary<"absolute", magnitude>);
  slots.add(Py_nb_invert, unary<"invert">);
  slots.add(Py_tp_richcompare, compare);
  slots.add(Py_sq_contains, contains);
}

}  // namespace plait::python

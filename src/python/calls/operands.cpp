#include "python/calls/operands.h"

#include <array>
#include <cmath>
#include <cstring>

#include "python/calls/dtypes.h"
#include "python/calls/error_state.h"
#include "python/calls/fallback.h"
#include "python/calls/nested_lists.h"
#include "python/exchange/cuda_interface.h"
#include "python/exchange/foreign.h"

namespace plait::python {
namespace {

/// An int outside int64's range, above it if `sign` is positive.
Number wide_integer(PyObject* integer, int sign) {
  if (sign > 0) {
    const uint64_t value = PyLong_AsUnsignedLongLong(integer);
    if (PyErr_Occurred() == nullptr) return value;
    PyErr_Clear();
  }
  const double nearest = PyLong_AsDouble(integer);
  if (PyErr_Occurred() == nullptr) return Number::huge_integer(nearest);
  PyErr_Clear();
  return Number::huge_integer(std::copysign(INFINITY, sign));
}

/// NumPy keeps ints that no integer type holds as objects.
bool needs_object_dtype(const Number& number) {
  return number.kind() == DType::int64 && !number.fits(DType::int64) && !number.fits(DType::uint64);
}

Array to_native_array(nb::handle object) {
  if (overrides_numpy(object)) throw NotNative("expected an array, not ", repr_of(object.type()));
  return to_array(object);
}

template <class T>
PyObject* to_python(T value) {
  if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? PyLong_FromLongLong(static_cast<long long>(value))
                               : PyLong_FromUnsignedLongLong(value);
  } else if constexpr (is_complex(dtype_of<T>)) {
    return PyComplex_FromDoubles(value.real(), value.imag());
  } else {
    return PyFloat_FromDouble(static_cast<double>(value));
  }
}

}  // namespace

Number to_number(nb::handle python_number) {
  PyObject* number = python_number.ptr();
  if (PyFloat_CheckExact(number)) return PyFloat_AS_DOUBLE(number);
  if (PyBool_Check(number)) return number == Py_True;
  if (PyComplex_CheckExact(number)) {
    return std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
  }
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
  return overflow == 0 ? Number(value) : wide_integer(number, overflow);
}

nb::object element_to_python(const std::byte* bytes, DType dtype) {
  return checked(with_type(dtype, [bytes]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      return PyBool_FromLong(std::to_integer<long>(*bytes));
    } else {
      T value;
      std::memcpy(&value, bytes, sizeof value);
      return to_python(value);
    }
  }));
}

std::optional<Array> from_numpy_scalar(nb::handle scalar) {
  PyArray_Descr* descriptor = PyArray_DescrFromScalar(scalar.ptr());
  const nb::object holder = checked(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> dtype = matching_dtype(descriptor);
  if (!dtype) return std::nullopt;
  alignas(max_itemsize) std::array<std::byte, max_itemsize> bytes;
  PyArray_ScalarAsCtype(scalar.ptr(), bytes.data());
  return Array::scalar(bytes.data(), *dtype);
}

Array to_array(nb::handle object, std::optional<DType> dtype) {
  PyObject* pointer = object.ptr();
  if (is_array(object)) return array_of(object);
  if (is_python_number(object)) {
    const Number number = to_number(object);
    if (dtype) return number.to_array(*dtype);
    if (!needs_object_dtype(number)) return number.to_array(number.default_dtype());
  } else if (PyArray_Check(pointer)) {
    if (!dtype || matching_dtype(PyArray_DESCR(as_numpy(pointer)))) return from_numpy(object);
  } else if (PyArray_IsScalar(pointer, Generic)) {
    if (std::optional<Array> scalar = from_numpy_scalar(pointer)) return *std::move(scalar);
  }
  yield_to_recorder(object);
  if (!PyList_Check(pointer) && !PyTuple_Check(pointer)) {
    if (std::optional<Array> array = import_cuda_interface(object)) return *std::move(array);
  }
  return parse_array(object, dtype);
}

bool overrides_numpy(nb::handle object) {
  PyObject* pointer = object.ptr();
  if (PyArray_CheckExact(pointer) || PyList_CheckExact(pointer) || PyTuple_CheckExact(pointer) ||
      is_python_number(object) || PyArray_IsScalar(pointer, Generic) || is_array(object)) {
    return false;
  }
  const nb::handle inherited = reinterpret_cast<PyObject*>(&PyArray_Type);
  const nb::object hook = nb::getattr(object.type(), "__array_ufunc__", nb::handle());
  if (hook.is_valid() && !hook.is(nb::getattr(inherited, "__array_ufunc__"))) return true;
  return PyArray_GetPriority(pointer, NPY_PRIORITY) > NPY_PRIORITY;
}

const Array* ArrayArgument::convert(nb::handle object) {
  return &converted_.emplace(to_native_array(object));
}

Operand OperandArgument::convert(nb::handle object) {
  if (is_python_number(object)) return number_.emplace(to_number(object));
  return converted_.emplace(to_native_array(object));
}

OperandArgument::OperandArgument(nb::handle object, DType target)
    : operand_(is_array(object)           ? Operand(array_of(object))
               : is_python_number(object) ? Operand(number_.emplace(to_number(object)))
                                          : Operand(converted_.emplace(to_array(object, target)))) {
  if (operand_.is_array()) warn_if_lossy(operand_.array().dtype(), target);
  if (operand_.is_array() || is_inexact(target)) watch_cast(operand_, target);
}

void Output::take(nb::handle object) {
  if (PyTuple_CheckExact(object.ptr())) {
    const Py_ssize_t count = PyTuple_GET_SIZE(object.ptr());
    if (count != 1) throw ValueError("'out' must have exactly one entry, not ", count);
    object = PyTuple_GET_ITEM(object.ptr(), 0);
    if (object.is_none()) return;
  }
  object_ = object;
  if (is_array(object)) {
    array_ = &array_of(object);
  } else if (object.is(Py_Ellipsis) || overrides_numpy(object) ||
             (PyArray_Check(object.ptr()) && !PyArray_ISNOTSWAPPED(as_numpy(object.ptr())))) {
    throw NotNative("plait cannot write to ", repr_of(object.type()));
  } else if (PyArray_Check(object.ptr())) {
    array_ = &converted_.emplace(from_numpy(object));
  } else {
    throw TypeError("'out' must be an array, not ", repr_of(object.type()));
  }
}

}  // namespace plait::python

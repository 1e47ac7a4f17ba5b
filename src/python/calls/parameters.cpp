#include "python/calls/parameters.h"

#include <string_view>
#include <utility>
#include "backend/discovery.h"
#include "device/devices.h"

#include "array/tracing/tracing.h"
#include "python/calls/fallback.h"

namespace plait::python {
namespace {

std::string_view to_text(std::string_view parameter, nb::handle object) {
  if (!PyUnicode_Check(object.ptr())) {
    throw TypeError(parameter, " must be a str, not ", repr_of(object));
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw_python_error();
  return {text, static_cast<size_t>(size)};
}

int64_t to_index(nb::handle object, PyObject* if_too_large) {
  if (PyIndex_Check(object.ptr()) == 0) yield_to_recorder(object);
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), if_too_large);
  if (value == -1 && PyErr_Occurred() != nullptr) throw_python_error();
  return value;
}

int64_t to_extent(nb::handle object) {
  if (PyBool_Check(object.ptr())) throw TypeError("expected an integer, not ", repr_of(object));
  return to_index(object, PyExc_ValueError);
}

}  // namespace

int64_t to_integer(nb::handle object) { return to_index(object, PyExc_OverflowError); }

int to_small_integer(nb::handle object) {
  const int64_t value = to_integer(object);
  if (!std::in_range<int>(value)) throw OverflowError(value, " does not fit in 32 bits");
  return static_cast<int>(value);
}

double to_double(nb::handle object) {
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw_python_error();
  return value;
}

bool is_sequence(nb::handle object) {
  if (is_array(object)) return array_of(object).ndim() > 0;
  if (PyArray_Check(object.ptr())) return PyArray_NDIM(as_numpy(object.ptr())) > 0;
  return PySequence_Check(object.ptr()) != 0;
}

Dims to_dims(nb::handle object) {
  if (PyLong_CheckExact(object.ptr()) || !is_sequence(object)) return {to_extent(object)};

  // An item's `__index__` could change a list while we read it.
  const nb::object items = checked(PySequence_Tuple(object.ptr()));
  const Py_ssize_t count = PyTuple_GET_SIZE(items.ptr());
  if (count > max_ndim) throw ValueError("an array has at most ", max_ndim, " axes, not ", count);
  Dims dims;
  for (Py_ssize_t i = 0; i < count; ++i)
    dims.push_back(to_extent(PyTuple_GET_ITEM(items.ptr(), i)));
  return dims;
}

Order to_order(nb::handle object) {
  const std::string_view text = to_text("order", object);
  if (text == "C" || text == "c") return Order::c;
  if (text == "K" || text == "k") return Order::keep;
  if (text == "F" || text == "f") return Order::fortran;
  if (text == "A" || text == "a") return Order::any;
  throw ValueError("order must be one of 'C', 'F', 'A' or 'K', not ", repr_of(object));
}

Casting to_casting(nb::handle object) {
  const std::string_view text = to_text("casting", object);
  if (const std::optional<Casting> casting = parse_casting(text)) return *casting;
  if (text == "same_value") throw NotNative("plait has no casting 'same_value'");
  throw ValueError("casting must be one of 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not ",
                   repr_of(object));
}

CopyMode to_copy_mode(nb::handle object) {
  if (object.is_none()) return CopyMode::if_needed;
  if (PyUnicode_Check(object.ptr())) {
    throw ValueError("copy must be True, False or None, not ", repr_of(object));
  }
  return to_bool(object) ? CopyMode::always : CopyMode::never;
}

Device* to_accelerator(nb::handle object) {
  if (!PyUnicode_Check(object.ptr())) {
    throw ValueError("a device is a name such as 'cpu' or 'cuda:0', not ", repr_of(object));
  }
  Device& device = device_named(to_text("device", object));
  return &device != &cpu_device() ? &device : nullptr;
}

Number to_any_number(nb::handle object) {
  if (is_python_number(object)) return to_number(object);
  const Array array = to_array(object);
  if (array.ndim() != 0)
    throw ValueError("expected a number, not an array of shape ", array.shape());
  return concrete_number(array, "float()", Reading::number);
}

nb::object to_tuple(const Dims& dims) {
  nb::object tuple = checked(PyTuple_New(dims.size()));
  for (int i = 0; i < dims.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, checked(PyLong_FromLongLong(dims[i])).release().ptr());
  }
  return tuple;
}

}  // namespace plait::python

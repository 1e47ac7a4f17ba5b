/// Lets 0-d arrays stand where Python's numbers do, and turns elements into those.
#include <cmath>

#include "array/functions/rounding.h"
#include "array/indexing/indexing.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/ndarray/scalar_shortcuts.h"

namespace plait::python {
namespace {

nb::object only_element(const Array& array, std::string_view call, Reading reading) {
  if (array.is_at_hand()) return element_to_python(array.data(), array.dtype());
  return element_to_python(concrete(array, call, reading).data(), array.dtype());
}

void check_zero_dimensional(const Array& array) {
  if (array.ndim() != 0) {
    throw TypeError("only 0-d arrays can be converted to Python scalars, not one of shape ",
                    array.shape());
  }
}

nb::object as_number(const Array& array, std::string_view call, Reading reading) {
  check_zero_dimensional(array);
  return only_element(array, call, reading);
}

/// NumPy's complex scalars give their real part, with a warning, where Python's raise.
nb::object as_real_number(const Array& array, std::string_view call, Reading reading) {
  if (!array.is_scalar() || !is_complex(array.dtype())) return as_number(array, call, reading);
  warn_of_lost_imaginary_part();
  return as_number(real(array), call, reading);
}

int to_truth(PyObject* self) {
  if (const Array& scalar = array_of(self);
      scalar.ndim() == 0 && itemsize(scalar.dtype()) == 1 && scalar.is_at_hand()) {
    return *scalar.data() != std::byte{0} ? 1 : 0;
  }
  return guarded([self] {
    const Array& array = array_of(self);
    if (array.size() != 1) {
      throw ValueError("the truth value of an array of shape ", array.shape(),
                       " is ambiguous. Use a.any(), a.all() or a.size");
    }
    return PyObject_IsTrue(only_element(array, "bool()", Reading::decision).ptr());
  });
}

PyObject* to_float(PyObject* self) {
  if (const std::optional<double> value = peek_scalar<double>(self)) {
    return PyFloat_FromDouble(*value);
  }
  return guarded([self] {
    return checked(
        PyNumber_Float(as_real_number(array_of(self), "float()", Reading::number).ptr()));
  });
}

PyObject* to_int(PyObject* self) {
  return guarded([self] {
    return checked(PyNumber_Long(as_real_number(array_of(self), "int()", Reading::decision).ptr()));
  });
}

/// Other libraries try this on whatever might be an index, so a refusal throws nothing.
PyObject* to_index(PyObject* self) {
  const Array& array = array_of(self);
  if (array.ndim() != 0 || !is_integer(array.dtype())) {
    PyErr_SetString(PyExc_TypeError,
                    "only integer scalar arrays can be converted to a scalar index");
    return nullptr;
  }
  return guarded([&] { return only_element(array, "operator.index()", Reading::decision); });
}

Py_hash_t hash(PyObject* self) {
  if (!array_of(self).is_scalar()) return PyObject_HashNotImplemented(self);
  return guarded([self] {
    const nb::object number = only_element(array_of(self), "hash()", Reading::decision);
    // NaN hashes by identity, which must be the scalar's and not a temporary's.
    const bool is_nan = to_bool(checked(PyObject_RichCompare(number.ptr(), number.ptr(), Py_NE)));
    return is_nan ? PyBaseObject_Type.tp_hash(self) : PyObject_Hash(number.ptr());
  });
}

nb::object item(const Array& array, const std::optional<Dims>& position) {
  if (!position || position->empty()) {
    if (array.size() != 1) throw ValueError("item() needs one element, not shape ", array.shape());
    return only_element(array, "item()", Reading::number);
  }
  const bool is_flat = position->size() == 1;
  if (!is_flat && position->size() != array.ndim()) {
    throw ValueError("item() got ", position->size(), " indices for shape ", array.shape());
  }
  IndexItems items;
  for (const int64_t coordinate : *position) items.push_back(IndexItem::integer(coordinate));
  return only_element(index(is_flat && array.ndim() != 1 ? ravel(array) : array, items), "item()",
                      Reading::number);
}

nb::object to_list(const Value& value, int axis, const std::byte* first) {
  if (axis == value.layout.ndim()) return element_to_python(first, value.dtype);
  nb::object list = checked(PyList_New(value.shape()[axis]));
  for (int64_t i = 0; i < value.shape()[axis]; ++i) {
    nb::object entry = to_list(value, axis + 1, first + i * value.layout.strides[axis]);
    PyList_SET_ITEM(list.ptr(), i, entry.release().ptr());
  }
  return list;
}

nb::object to_list(const Array& given) {
  const Array array = concrete(given, "tolist()", Reading::number);
  const std::byte* first = array.data();
  // Making a list may run the garbage collector, and so any code. The value keeps the memory.
  return to_list(array.value(), 0, first);
}

nb::object to_bytes(const Array& array, Order order) {
  const Array flat =
      concrete(ravel(array, order == Order::keep ? Order::c : order), "tobytes()", Reading::number);
  return checked(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(flat.data()),
                                           flat.size() * itemsize(flat.dtype())));
}

nb::object round_number(const Array& array, std::optional<int> digits) {
  check_zero_dimensional(array);
  if (digits) return wrap(round(array, *digits));
  return import_from("builtins", "round")(only_element(array, "round()", Reading::decision));
}

nb::object to_whole_number(const Array& array, const char* name) {
  return import_from("math",
                     name)(as_number(array, concat("math.", name, "()"), Reading::decision));
}

void define_rounding() {
  define_method(
      array_type, "__round__(self, ndigits=None)", "For `round`, of a 0-d array.",
      [](const Array& array, std::optional<int> digits) { return round_number(array, digits); });
  define_method(array_type, "__floor__(self)", "For `math.floor`, of a 0-d array.",
                [](const Array& array) { return to_whole_number(array, "floor"); });
  define_method(array_type, "__ceil__(self)", "For `math.ceil`, of a 0-d array.",
                [](const Array& array) { return to_whole_number(array, "ceil"); });
  define_method(array_type, "__trunc__(self)", "For `math.trunc`, of a 0-d array.",
                [](const Array& array) { return to_whole_number(array, "trunc"); });
  define_method(array_type, "is_integer(self)", "Whether a scalar is a finite whole number.",
                [](const Array& array) -> nb::object {
                  const double value =
                      to_double(as_number(array, "is_integer()", Reading::decision));
                  return nb::bool_(std::isfinite(value) && value == std::floor(value));
                });
}

}  // namespace

void add_scalar_slots(Slots& slots) {
  slots.add(Py_nb_bool, to_truth);
  slots.add(Py_nb_float, to_float);
  slots.add(Py_nb_int, to_int);
  slots.add(Py_nb_index, to_index);
  slots.add(Py_tp_hash, hash);
}

void define_scalars() {
  define_rounding();
  define_method(
      array_type, "__complex__(self)", "For `complex`, of a 0-d array.", [](const Array& array) {
        return import_from("builtins", "complex")(as_number(array, "complex()", Reading::number));
      });
  define_method(array_type, "item(self, *args)",
                "One element as a Python number: the only one, or that at a flat or full index.",
                [](const Array& array, const std::optional<Dims>& position) {
                  return item(array, position);
                });
  define_method(array_type, "tolist(self)", "The elements as nested lists of Python numbers.",
                [](const Array& array) { return to_list(array); });
  define_method(array_type, "tobytes(self, order='C')", "A copy of the elements' bytes.",
                [](const Array& array, Order order) { return to_bytes(array, order); });
}

}  // namespace plait::python

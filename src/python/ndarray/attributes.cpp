/// The attributes of arrays.
#include <array>
#include <deque>

#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "python/bindings.h"
#include "python/calls/parameters.h"
#include "python/calls/placing.h"
#include "python/exchange/cuda_interface.h"
#include "python/exchange/exports.h"
#include "python/exchange/foreign.h"
#include "python/ndarray/flat.h"
#include "python/ndarray/remaking.h"

namespace plait::python {
namespace {

template <auto get>
PyObject* get_property(PyObject* self, void* /*closure*/) {
  return guarded([self]() -> nb::object {
    const CallDevice there("attribute", {self});
    using Result = decltype(get(array_of(self)));
    if constexpr (std::is_same_v<Result, Array>) {
      return derived_from(self, new_array([self] { return get(array_of(self)); }));
    } else if constexpr (std::is_integral_v<Result>) {
      return checked(PyLong_FromLongLong(get(array_of(self))));
    } else {
      return get(array_of(self));
    }
  });
}

nb::object shape_of(const Array& array) { return to_tuple(array.shape()); }
nb::object strides_of(const Array& array) { return to_tuple(array.strides()); }
nb::object dtype_object_of(const Array& array) { return nb::borrow(numpy_dtype(array.dtype())); }
nb::object device_of(const Array& array) {
  const std::string_view name = name_of(array.device());
  return import_from("plait._devices.streams", "device")(nb::str(name.data(), name.size()));
}
int64_t ndim_of(const Array& array) { return array.ndim(); }
int64_t size_of(const Array& array) { return array.size(); }
int64_t itemsize_of(const Array& array) { return itemsize(array.dtype()); }
int64_t bytes_of(const Array& array) { return array.size() * itemsize(array.dtype()); }
Array transposed(const Array& array) { return transpose(array); }
Array real_part(const Array& array) { return real(array); }
Array imaginary_part(const Array& array) { return imag(array); }

PyObject* get_memory(PyObject* self, void* /*closure*/) { return PyMemoryView_FromObject(self); }

PyObject* get_base(PyObject* self, void* /*closure*/) {
  PyObject* base = object_of(self).base;
  if (base == nullptr) base = foreign_owner(array_of(self)).ptr();
  return Py_NewRef(base != nullptr ? base : Py_None);
}

/// Its Python encoder applies `float.__repr__` to whatever passes for a float.
bool is_called_by_json() {
  PyObject* const globals = PyEval_GetGlobals();
  PyObject* const name = globals != nullptr ? PyDict_GetItemString(globals, "__name__") : nullptr;
  return name != nullptr && PyUnicode_Check(name) &&
         PyUnicode_CompareWithASCIIString(name, "json.encoder") == 0;
}

/// `isinstance` asks this after `type`, so a scalar is both an array and NumPy's scalar. A traced
/// one makes no such claim, since it can't be read as a number.
PyObject* get_class(PyObject* self, void* /*closure*/) {
  return guarded([self]() -> nb::object {
    const Array& array = array_of(self);
    if (!array.is_scalar() || array.is_traced() || is_called_by_json()) {
      return nb::borrow(nb::handle(self).type());
    }
    return numpy_dtype(array.dtype()).attr("type");
  });
}

template <Array (*part)(const Array&)>
int set_part(PyObject* self, PyObject* value, void* /*closure*/) {
  return guarded([&] {
    const Array& array = array_of(self);
    if (value == nullptr)
      throw_python_error(PyExc_AttributeError, "cannot delete a part of an array");
    if (array.is_scalar())
      throw_python_error(PyExc_AttributeError, "cannot set a part of a scalar");
    if (part == imaginary_part && !is_complex(array.dtype())) {
      throw TypeError("an array of ", array.dtype(), " has no imaginary part to set");
    }
    const CallDevice there("assignment", {self, value});
    const Array target = part(array);
    assign(target, OperandArgument(value, target.dtype()));
    return 0;
  });
}

/// Scalars have some attributes of the Python number that they stand for, and arrays don't.
PyObject* get_from_number(PyObject* self, void* name) {
  const Array& array = array_of(self);
  if (!array.is_scalar()) {
    return PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute '%U'",
                        Py_TYPE(self)->tp_name, name);
  }
  return guarded([&] {
    const auto attribute = nb::borrow<nb::str>(static_cast<PyObject*>(name));
    const Array readable = concrete(array, attribute.c_str(), Reading::number);
    return nb::getattr(element_to_python(readable.data(), array.dtype()), attribute);
  });
}

/// A descriptor per name, where `__getattr__` would do, keeps Python's quick path for method calls.
void define_number_attribute(const char* name) {
  static std::deque<PyGetSetDef> definitions;
  PyGetSetDef& definition = definitions.emplace_back(
      PyGetSetDef{name, get_from_number, {}, "Of a scalar: as for Python's numbers.", {}});
  definition.closure = nb::str(name).release().ptr();
  nb::setattr(reinterpret_cast<PyObject*>(array_type), name,
              checked(PyDescr_NewGetSet(array_type, &definition)));
}

}  // namespace

void add_attribute_slots(Slots& slots) {
  static auto properties = std::to_array<PyGetSetDef>({
      {"shape", get_property<shape_of>, set_shape, "The length of each axis.", {}},
      {"strides", get_property<strides_of>, {}, "The bytes to step along each axis.", {}},
      {"ndim", get_property<ndim_of>, {}, "The number of axes.", {}},
      {"size", get_property<size_of>, {}, "The number of elements.", {}},
      {"dtype", get_property<dtype_object_of>, set_dtype, "The type of the elements.", {}},
      {"itemsize", get_property<itemsize_of>, {}, "The bytes in one element.", {}},
      {"nbytes", get_property<bytes_of>, {}, "The bytes in all the elements.", {}},
      {"device", get_property<device_of>, {}, "Where the elements are kept.", {}},
      {"T", get_property<transposed>, {}, "A view with the axes reversed.", {}},
      {"mT", get_property<matrix_transpose>, {}, "A view with the last two axes swapped.", {}},
      {"real", get_property<real_part>, set_part<real_part>, "The real part.", {}},
      {"imag", get_property<imaginary_part>, set_part<imaginary_part>, "The imaginary part.", {}},
      {"base", get_base, {}, "The owner of the memory, if this is a view, or else None.", {}},
      {"flat", get_flat, set_flat, "The elements in C order, to iterate over or index.", {}},
      {"data", get_memory, {}, "A memoryview of the elements.", {}},
      {"ctypes", get_property<ctypes_of>, {}, "The address, shape and strides, for ctypes.", {}},
      {"__class__", get_class, {}, "The class, or for a scalar the one that NumPy's has.", {}},
      {"__array_interface__", get_property<interface_of>, {}, "The address and the layout.", {}},
      {"__cuda_array_interface__", get_cuda_interface, {}, "The same, on a CUDA device.", {}},
      {},
  });
  slots.add(Py_tp_getset, properties.data());
}

void define_attributes() {
  for (const char* name : {"numerator", "denominator", "as_integer_ratio", "bit_count", "hex"}) {
    define_number_attribute(name);
  }
}

}  // namespace plait::python

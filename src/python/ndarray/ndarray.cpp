/// The type `ndarray`: its constructor, and how it is printed, copied and pickled.
#include <Python.h>
#include <structmember.h>

#include <array>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/tracing/tracing.h"
#include "device/device.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

constexpr std::string_view signature =
    "ndarray(shape, dtype=None, buffer=None, offset=0, strides=None, order='C')";
constexpr std::string_view doc =
    "An n-dimensional array that behaves as NumPy's does.\n\n"
    "The constructor leaves the elements undefined. Most arrays come from `array` or `zeros`.";

PyObject* constructor = nullptr;

nb::object make_constructor() {
  return make_function(signature, doc,
                       [](const Dims& shape, DType dtype, nb::handle buffer, int64_t /*offset*/,
                          nb::handle strides, Order order) {
                         if (!buffer.is_none() || !strides.is_none()) {
                           throw NotNative("ndarray() with a buffer or strides");
                         }
                         return empty(shape, dtype, order == Order::fortran ? order : Order::c);
                       });
}

PyObject* construct(PyTypeObject* type, PyObject* positional, PyObject* keywords) {
  return guarded([&] {
    nb::object made = checked(PyObject_Call(constructor, positional, keywords));
    return type == array_type ? made : wrap_as(type, to_array(made));
  });
}

PyObject* represent(PyObject* self) {
  return guarded(
      [&] { return call_python(import_from("plait._printing", "array_repr"), nb::handle(self)); });
}

PyObject* to_string(PyObject* self) {
  return guarded(
      [&] { return call_python(import_from("plait._printing", "array_str"), nb::handle(self)); });
}

nb::object copy_object(nb::handle self) {
  return wrap_as(Py_TYPE(self.ptr()), copy(array_of(self)));
}

/// NumPy pickles the data, so that it can go out of band.
nb::object reduce_for_pickle(nb::handle self) {
  if (array_of(self).device() != nullptr) {
    const Array on_host = concrete(array_of(self), "pickle", Reading::number);
    return nb::make_tuple(import_from("plait._pickling", "move"),
                          nb::make_tuple(wrap_as(Py_TYPE(self.ptr()), on_host),
                                         nb::str(array_of(self).device()->name().c_str())),
                          nb::getattr(self, "__dict__", nb::none()));
  }
  const nb::object data =
      wrap(concrete(array_of(self), "pickle", Reading::number)).attr("__array__")();
  const nb::object rebuild = import_from("plait._pickling", "rebuild");
  if (array_of(self).is_scalar()) {
    return nb::make_tuple(import_from("operator", "getitem"),
                          nb::make_tuple(rebuild(data), nb::tuple()));
  }
  if (is_exact_array(self)) return nb::make_tuple(rebuild, nb::make_tuple(data));
  return nb::make_tuple(nb::handle(reinterpret_cast<PyObject*>(array_type)).attr("view"),
                        nb::make_tuple(wrap(array_of(self)), self.type()),
                        nb::getattr(self, "__dict__", nb::none()));
}

void define_protocols() {
  define_method(array_type, "__format__(self, format_spec, /)", "Formats a 0-d array as a number.",
                [](nb::handle self, nb::handle specification) {
                  return call_python(import_from("plait._printing", "array_format"), self,
                                     specification);
                });
  define_method(array_type, "__copy__(self)", "A copy, for `copy.copy`.",
                [](nb::handle self) { return copy_object(self); });
  define_method(array_type, "__deepcopy__(self, memo, /)", "A copy, for `copy.deepcopy`.",
                [](nb::handle self, nb::handle /*memo*/) { return copy_object(self); });
  define_method(array_type, "__reduce__(self)", "How to rebuild the array, for `pickle`.",
                [](nb::handle self) { return reduce_for_pickle(self); });
}

}  // namespace

void define_ndarray(nb::module_& module) {
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", T_PYSSIZET, offsetof(NdarrayObject, weak_references), READONLY, {}}}};
  static std::array<PyMethodDef, 2> methods{
      {{"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "For type annotations."}}};
  std::string full_doc = concat(signature, "\n--\n\n", doc);

  Slots slots;
  slots.add(Py_tp_doc, full_doc.data());
  slots.add(Py_tp_members, members.data());
  slots.add(Py_tp_methods, methods.data());
  slots.add(Py_tp_new, construct);
  slots.add(Py_tp_dealloc, deallocate_array);
  slots.add(Py_tp_repr, represent);
  slots.add(Py_tp_str, to_string);
  add_attribute_slots(slots);
  add_export_slots(slots);
  add_operator_slots(slots);
  add_scalar_slots(slots);
  add_subscript_slots(slots);
  array_type = std::move(slots).make_type("plait.ndarray", sizeof(NdarrayObject),
                                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE);
  module.attr("ndarray") = nb::handle(reinterpret_cast<PyObject*>(array_type));

  constructor = make_constructor().release().ptr();
  define_protocols();
}

}  // namespace plait::python

#include "python/calls/fallback.h"

#include "python/shutdown.h"

namespace plait::python {

void yield_to_recorder(nb::handle object) {
  if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) return;
  if (nb::hasattr(object.type(), "_plait_record")) {
    throw NotNative("expected values, but ", repr_of(object), " has none");
  }
}

nb::object make_tuple(std::span<PyObject* const> items) {
  nb::object tuple = checked(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, Py_NewRef(items[i]));
  }
  return tuple;
}

nb::object forward(nb::handle function, const Call& call) {
  return checked(park_if_ended([&] {
    return PyObject_Vectorcall(function.ptr(), call.arguments, call.positional_count,
                               call.keywords);
  }));
}

nb::object call_numpy(std::string_view name, nb::handle function, const Call& call) {
  const nb::dict keywords;
  for (Py_ssize_t i = 0; i < call.keyword_count(); ++i) {
    checked(PyDict_SetItem(keywords.ptr(), PyTuple_GET_ITEM(call.keywords, i),
                           call.arguments[call.positional_count + i]));
  }
  return call_numpy(name, function, make_tuple(call.positional()), keywords);
}

nb::object call_numpy(std::string_view name, nb::handle function, nb::handle positional,
                      nb::handle keywords) {
  return call_python(import_from("plait._fallback", "call"), nb::str(name.data(), name.size()),
                     function, positional, keywords);
}

nb::object call_numpy(const char* module, const char* name,
                      std::initializer_list<PyObject*> operands) {
  return call_numpy(name, import_from(module, name),
                    {operands.begin(), std::ssize(operands), nullptr});
}

nb::object numpy_attribute(nb::handle array, nb::handle name) {
  return call_python(import_from("plait._fallback", "attribute"), array, name);
}

}  // namespace plait::python

/// The methods of `plait.random`'s generators. A single draw takes NumPy less time than a call to a
/// Python function, so the usual case runs none.
#include <nanobind/stl/string.h>

#include <algorithm>
#include <deque>
#include <string>

#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "base/small_vector.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/exchange/foreign.h"

namespace plait::python {
namespace {

nb::object draw_directly(nb::handle function, const Call& call, std::span<PyObject* const> given) {
  static PyObject* const attribute = PyUnicode_InternFromString("_plain");
  const nb::object plain = nb::getattr(given[0], attribute);
  SmallVector<PyObject*, 8> arguments{plain.ptr()};
  for (PyObject* argument : given.subspan(1)) arguments.push_back(argument);

  nb::object result = forward(function, {arguments.data(), call.positional_count, call.keywords});
  const bool is_new_array = PyArray_CheckExact(result.ptr()) &&
                            matching_dtype(PyArray_DESCR(as_numpy(result.ptr()))) &&
                            std::ranges::find(given, result.ptr()) == given.end();
  return is_new_array ? wrap(to_default_device(from_numpy(result))) : result;
}

/// `functions` holds NumPy's method, and then plait's for the general case.
PyObject* draw(PyObject* functions, PyObject* const* arguments, Py_ssize_t count,
               PyObject* keywords) {
  return guarded([&] {
    const Call call{arguments, count, keywords};
    const std::span given(arguments, arguments + count + call.keyword_count());
    const bool is_usual = count > 0 && !is_transforming() &&
                          std::ranges::none_of(given, [](PyObject* x) { return is_array(x); });
    return is_usual ? draw_directly(PyTuple_GET_ITEM(functions, 0), call, given)
                    : forward(PyTuple_GET_ITEM(functions, 1), call);
  });
}

nb::object make_draw(std::string name, std::string doc, nb::handle direct, nb::handle general) {
  struct Method {
    std::string name, doc;
    PyMethodDef definition;
  };
  // Python's function objects point to these until the process ends.
  static auto& methods = *new std::deque<Method>;
  Method& method = methods.emplace_back(Method{std::move(name), std::move(doc), {}});
  method.definition = fast_method(method.name.c_str(), draw, method.doc.c_str());
  const nb::object function =
      checked(PyCFunction_New(&method.definition, nb::make_tuple(direct, general).ptr()));
  return checked(PyInstanceMethod_New(function.ptr()));
}

}  // namespace

void define_draws(nb::module_& module) { module.def("make_draw", make_draw); }

}  // namespace plait::python

#include "python/ffi/errors.h"

#include <Python.h>
#include <frameobject.h>

#include <string>

#include "ffi/errors.h"
#include "python/ffi/held.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// Null unless Python has a built-in exception by that name. It sets no error.
PyObject* builtin_exception(const char* name) {
  PyObject* const found = PyDict_GetItemString(PyEval_GetBuiltins(), name);
  return found != nullptr && PyExceptionClass_Check(found) ? found : nullptr;
}

/// The ancestor that C++ has a class for, so that it can be caught; or else the nearest built-in.
const char* kind_of(nb::handle exception) {
  for (PyObject* const known : {PyExc_ValueError, PyExc_TypeError, PyExc_IndexError, PyExc_KeyError,
                                PyExc_OverflowError, PyExc_RuntimeError}) {
    if (PyErr_GivenExceptionMatches(exception.ptr(), known)) return PyExceptionClass_Name(known);
  }
  PyObject* const ancestors = Py_TYPE(exception.ptr())->tp_mro;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(ancestors); ++i) {
    auto* const type = reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(ancestors, i));
    if (builtin_exception(type->tp_name) == reinterpret_cast<PyObject*>(type)) return type->tp_name;
  }
  return "RuntimeError";
}

std::string message_of(nb::handle exception) {
  const nb::object text = nb::steal(park_if_ended([&] { return PyObject_Str(exception.ptr()); }));
  const char* const message = text.is_valid() ? PyUnicode_AsUTF8(text.ptr()) : nullptr;
  PyErr_Clear();
  return message != nullptr ? message : "";
}

/// Unlike raising it anew, this leaves its context alone.
void restore(nb::handle exception) {
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
}

void restore(const std::exception_ptr& original) {
  try {
    std::rethrow_exception(original);
  } catch (const nb::python_error& error) {
    restore(error.value());
  } catch (std::exception& error) {
    python::set_python_error(error);
  }
}

void add_frame(const char* file, int line) {
  nb::object frame;
  {
    const nb::error_scope keep_error;
    PyCodeObject* const code = PyCode_NewEmpty(file, "<native>", line);
    const nb::object holder = nb::steal(reinterpret_cast<PyObject*>(code));
    const nb::object globals = nb::steal(PyDict_New());
    if (code == nullptr || !globals.is_valid()) return;
    frame = nb::steal(reinterpret_cast<PyObject*>(
        PyFrame_New(PyThreadState_Get(), code, globals.ptr(), nullptr)));
  }
  if (frame.is_valid()) PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
}

/// PyErr_Format accepts bytes that are not UTF-8.
void raise_anew(const PlaitError& error) {
  if (PyObject* const type = builtin_exception(error.kind)) {
    PyErr_Format(type, "%s", error.message);
  } else {
    PyErr_Format(PyExc_RuntimeError, "%s: %s", error.kind, error.message);
  }
  if (error.file != nullptr) add_frame(error.file, static_cast<int>(error.line));
}

}  // namespace

PlaitError* take_python_error() noexcept {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);

  const nb::object exception = nb::steal(value);
  try {
    return ffi::new_error(kind_of(exception), message_of(exception).c_str(), {},
                          hold_object(exception).as<ffi::Ref<ffi::Object>>());
  } catch (...) {
    return ffi::current_error();
  }
}

void set_python_error(const PlaitError& error) {
  if (error.origin != nullptr) {
    const nb::handle held = held_by(*ffi::Object::from_header(error.origin));
    if (held.is_valid() && PyExceptionInstance_Check(held.ptr())) return restore(held);
    if (const std::exception_ptr original = ffi::original_exception(error))
      return restore(original);
  }
  raise_anew(error);
}

}  // namespace plait::python

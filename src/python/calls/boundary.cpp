#include "python/calls/boundary.h"

#include <plait/ffi/error.h>

#include <cerrno>
#include <filesystem>
#include <new>
#include <string_view>

#include "base/host.h"
#include "base/linalg_error.h"
#include "compile/compiler.h"
#include "python/ffi/errors.h"
#include "python/gil.h"
#include "python/kernels/compiler.h"
#include "python/shutdown.h"
#include "python/transforms/capture.h"

namespace plait::python {
namespace {

/// The user's line is the one that called plait or NumPy.
bool is_in_library(PyFrameObject* frame) {
  const nb::object globals = checked(PyFrame_GetGlobals(frame));
  PyObject* module = PyDict_GetItemString(globals.ptr(), "__name__");
  if (module == nullptr || !PyUnicode_Check(module)) return false;
  const std::string_view name = nb::borrow<nb::str>(module).c_str();
  const std::string_view package = name.substr(0, name.find('.'));
  return package == "plait" || package == "numpy";
}

std::string source_line() {
  const nb::error_scope keep_error;
  nb::object holder = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (holder.is_valid()) {
    auto* frame = reinterpret_cast<PyFrameObject*>(holder.ptr());
    if (!is_in_library(frame)) {
      // A file's name may hold bytes that are not text.
      const nb::object file = holder.attr("f_code").attr("co_filename");
      const nb::object text =
          checked(PyUnicode_AsEncodedString(file.ptr(), "utf-8", "backslashreplace"));
      return concat(PyBytes_AS_STRING(text.ptr()), ":", PyFrame_GetLineNumber(frame));
    }
    holder = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
  }
  return {};
}

PyObject* axis_error = nullptr;
PyObject* linalg_error = nullptr;

PyObject* exception_type(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::value: return PyExc_ValueError;
    case ErrorKind::type: return PyExc_TypeError;
    case ErrorKind::index: return PyExc_IndexError;
    case ErrorKind::axis: return axis_error;
    case ErrorKind::overflow: return PyExc_OverflowError;
    case ErrorKind::zero_division: return PyExc_ZeroDivisionError;
    case ErrorKind::memory: return PyExc_MemoryError;
    case ErrorKind::runtime: break;
  }
  return PyExc_RuntimeError;
}

}  // namespace

void install_host() {
  axis_error = import_from("numpy.exceptions", "AxisError").release().ptr();
  linalg_error = import_from("numpy.linalg", "LinAlgError").release().ptr();
  make_gil_the_engine_lock();
  host().check_interrupt = [] { checked(PyErr_CheckSignals()); };
  host().source_line = source_line;
  host().note_round_trip = [](std::string_view operation, std::string_view device) {
    call_python(import_from("plait._fallback", "note_round_trip"),
                nb::str(operation.data(), operation.size()), nb::str(device.data(), device.size()));
  };
}

void DeferredReference::drop_all() {
  // An owner may hold an array that holds another owner, in a chain of any length.
  thread_local bool dropping = false;
  if (std::exchange(dropping, true)) return;
  while (released_ != nullptr) {
    // The last reference goes outside any destructor, since Python may end this thread meanwhile.
    PyObject* const object = released_->object_.inc_ref().ptr();
    delete std::exchange(released_, released_->next_);
    park_if_ended([object] {
      Py_XDECREF(object);
      return true;
    });
  }
  dropping = false;
}

void set_python_error(std::exception& error) {
  if (auto* from_python = dynamic_cast<nb::python_error*>(&error)) {
    from_python->restore();
  } else if (const auto* packed = dynamic_cast<const ffi::Error*>(&error)) {
    set_python_error(packed->raw());
  } else if (dynamic_cast<const compile::CompileError*>(&error) != nullptr) {
    // Unlike PyErr_SetString, this accepts a compiler's bytes that are not UTF-8.
    PyErr_Format(compile_error_type, "%s", error.what());
  } else if (dynamic_cast<const LinAlgError*>(&error) != nullptr) {
    PyErr_SetString(linalg_error, error.what());
  } else if (const auto* from_engine = dynamic_cast<const Error*>(&error)) {
    PyErr_SetString(exception_type(from_engine->kind()), error.what());
  } else if (const auto* file = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    errno = file->code().value();  // Python picks the subclass of OSError that suits it.
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, file->path1().c_str());
  } else if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    PyErr_NoMemory();
  } else {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void throw_python_error() {
  if (PyErr_ExceptionMatches(symbolic_error) == 0) throw nb::python_error();
  throw NotNative(nb::str(nb::python_error().value()).c_str());
}

void throw_python_error(PyObject* type, const std::string& message) {
  PyErr_SetString(type, message.c_str());
  throw_python_error();
}

std::string repr_of(nb::handle object) { return nb::repr(object).c_str(); }

nb::object import_from(const char* module, const char* name) {
  // The import machinery takes a microsecond even for a module that is loaded.
  const nb::object loaded = nb::steal(PyImport_GetModule(nb::str(module).ptr()));
  if (PyErr_Occurred() != nullptr) throw_python_error();
  const nb::object source = loaded.is_valid() ? loaded : checked(PyImport_ImportModule(module));
  return source.attr(checked(PyUnicode_InternFromString(name)));
}

}  // namespace plait::python

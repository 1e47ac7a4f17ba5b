#include "python/ffi/callbacks.h"

#include <span>

#include "base/host.h"
#include "base/small_vector.h"
#include "python/ffi/errors.h"
#include "python/ffi/values.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// The arguments of a vectorcall, after a spare place in which a method can put its instance.
class PythonArguments {
 public:
  PythonArguments() { objects_.push_back(nullptr); }
  PythonArguments(const PythonArguments&) = delete;
  PythonArguments& operator=(const PythonArguments&) = delete;
  ~PythonArguments() {
    for (PyObject* object : objects_) Py_XDECREF(object);
  }

  void add(nb::object object) { objects_.push_back(object.release().ptr()); }
  PyObject** first() { return objects_.data() + 1; }

 private:
  SmallVector<PyObject*, 8> objects_;
};

nb::object to_keywords(std::span<const char* const> names) {
  if (names.empty()) return {};
  nb::list keywords;
  for (const char* name : names) keywords.append(checked(PyUnicode_InternFromString(name)));
  return checked(PyList_AsTuple(keywords.ptr()));
}

/// Returns false if a Python exception is set.
bool run(PyObject* callable, std::span<const PlaitValue> arguments,
         std::span<const char* const> names, PlaitValue* result) {
  try {
    PythonArguments objects;
    for (const PlaitValue& argument : arguments) objects.add(to_python(ffi::AnyView(argument)));
    const nb::object keywords = to_keywords(names);
    const size_t positional = (arguments.size() - names.size()) | PY_VECTORCALL_ARGUMENTS_OFFSET;
    const nb::object returned = nb::steal(park_if_ended([&] {
      return PyObject_Vectorcall(callable, objects.first(), positional, keywords.ptr());
    }));
    if (!returned.is_valid()) return false;
    *result = to_any(returned).detach();
    return true;
  } catch (std::exception& error) {
    set_python_error(error);
    return false;
  }
}

}  // namespace

PlaitError* call_back(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                      PlaitValue* result) {
  return call_back_named(self, arguments, count, nullptr, 0, result);
}

PlaitError* call_back_named(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                            const char* const* names, int32_t name_count, PlaitValue* result) {
  PlaitError* error = nullptr;
  const bool ran = with_engine_lock([&] {
    // Otherwise what a long loop in C++ lets go of would pile up until that returned.
    DeferredReference::drop_released();
    if (!run(static_cast<PyObject*>(self->context), {arguments, static_cast<size_t>(count)},
             {names, static_cast<size_t>(name_count)}, result)) {
      error = take_python_error();
    }
  });
  if (ran) return error;
  return plait_error_new("RuntimeError", "Python has shut down, and can't be called", nullptr, 0);
}

}  // namespace plait::python

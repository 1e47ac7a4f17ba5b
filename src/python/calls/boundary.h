/// What happens where control passes between Python and the engine: errors change form, and
/// Python objects that the engine has let go of are dropped.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <string>
#include <type_traits>

#include "base/error.h"

namespace plait::python {

namespace nb = nanobind;

/// Makes the GIL the engine lock, and lets the engine see signals and the running line.
void install_host();

/// Thrown for arguments that only NumPy can handle. Functions catch it and hand NumPy the whole
/// call; where none does, it is a TypeError.
struct NotNative : TypeError {
  using TypeError::TypeError;
};

/// Sets the Python exception that stands for `error`.
void set_python_error(std::exception& error);

/// Throws the Python exception that is set.
[[noreturn]] void throw_python_error();

/// Raises an exception for which the engine has no kind of error.
[[noreturn]] void throw_python_error(PyObject* type, const std::string& message);

/// Owns the new reference that Python's API returned, or throws the error that null stands for.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw_python_error();
  return nb::steal(result);
}

/// Throws the error that a negative status from Python's API stands for.
inline int checked(int status) {
  if (status < 0) throw_python_error();
  return status;
}

/// `repr(object)`, for messages.
std::string repr_of(nb::handle object);

/// An attribute of a module, imported if need be.
nb::object import_from(const char* module, const char* name);

/// A reference that the engine may give up at any moment, when Python code must not run.
class DeferredReference {
 public:
  explicit DeferredReference(nb::object object) : object_(std::move(object)) {}
  DeferredReference(const DeferredReference&) = delete;
  DeferredReference& operator=(const DeferredReference&) = delete;
  virtual ~DeferredReference() = default;

  nb::handle object() const { return object_; }

  /// Deletes this at the next `drop_released`.
  void release_later() noexcept { next_ = std::exchange(released_, this); }

  static void drop_released() {
    if (released_ != nullptr) [[unlikely]] {
      drop_all();
    }
  }

 private:
  static void drop_all();

  static inline DeferredReference* released_ = nullptr;
  nb::object object_;
  DeferredReference* next_ = nullptr;
};

/// Runs the body of a slot. One that returns an object gives a new reference or null, and one that
/// returns a number gives it or -1.
template <class Body>
[[gnu::always_inline]] inline auto guarded(Body&& body) {
  constexpr bool gives_object = std::is_base_of_v<nb::object, std::invoke_result_t<Body>>;
  std::conditional_t<gives_object, PyObject*, std::invoke_result_t<Body>> result{};
  try {
    if constexpr (gives_object) {
      result = body().release().ptr();
    } else {
      result = body();
    }
  } catch (std::exception& error) {
    set_python_error(error);
    if constexpr (!gives_object) result = -1;
  }
  DeferredReference::drop_released();
  return result;
}

}  // namespace plait::python

/// Makes built-in functions and methods from a signature, a docstring and a lambda with typed
/// parameters. A call allocates nothing, and goes to NumPy whole if an argument is not native.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "python/calls/parameters.h"
#include "python/calls/signature.h"

namespace plait::python {

using Entry = PyObject* (*)(PyObject* self, PyObject* const*, Py_ssize_t count, PyObject* keywords);

PyMethodDef fast_method(const char* name, Entry entry, const char* doc);

/// What Python's objects for a function point to.
class Definition {
 public:
  using Body = nb::object (*)(const Arguments&);

  /// `owner` is the type that it is a method of, or null. `self` is then the first parameter.
  nb::object create(std::string_view signature, std::string_view doc, int parameter_count,
                    Entry entry, PyTypeObject* owner);

  const std::string& name() const { return signature_.name(); }
  PyObject* call(Body body, PyObject* self, const Call& call) const;

 private:
  nb::object call_in_numpy(PyObject* self, const Call& call) const;

  Signature signature_;
  std::string doc_;
  PyMethodDef method_{};
  PyTypeObject* owner_ = nullptr;
  int device_parameter_ = -1;
};

template <class Lambda, bool is_method, class Call = decltype(&Lambda::operator())>
struct Binding;

/// Every lambda has a type of its own, and so gets its own definition and entry point.
template <class Lambda, bool is_method, class Result, class... Parameters>
struct Binding<Lambda, is_method, Result (Lambda::*)(Parameters...) const> {
  static inline Definition definition;

  static nb::object create(std::string_view signature, std::string_view doc, PyTypeObject* owner) {
    return definition.create(signature, doc, sizeof...(Parameters), entry, owner);
  }

  static PyObject* entry(PyObject* self, PyObject* const* given, Py_ssize_t count,
                         PyObject* names) {
    return definition.call(Binding<Lambda, false>::body, self, {given, count, names});
  }

  static nb::object body(const Arguments& arguments) {
    const auto call = [&]<size_t... index>(std::index_sequence<index...>) {
      return Lambda()(to_parameter<std::remove_cvref_t<Parameters>>(arguments[index])...);
    };
    constexpr std::index_sequence_for<Parameters...> indices;
    if constexpr (std::is_same_v<Result, Array>) {
      return derived_from(arguments[0], new_array([&] { return call(indices); }));
    } else if constexpr (std::is_void_v<Result>) {
      call(indices);
      return nb::none();
    } else {
      return call(indices);
    }
  }
};

/// A function that belongs to no module.
template <class Lambda>
nb::object make_function(std::string_view signature, std::string_view doc, Lambda /*body*/) {
  return Binding<Lambda, false>::create(signature, doc, nullptr);
}

template <class Lambda>
void define_function(nb::handle module, std::string_view signature, std::string_view doc,
                     Lambda body) {
  const nb::object function = make_function(signature, doc, body);
  nb::setattr(module, function.attr("__name__"), function);
}

/// The first parameter, whatever its name, is the instance.
template <class Lambda>
void define_method(PyTypeObject* type, std::string_view signature, std::string_view doc,
                   Lambda /*body*/) {
  const nb::object method = Binding<Lambda, true>::create(signature, doc, type);
  nb::setattr(reinterpret_cast<PyObject*>(type), method.attr("__name__"), method);
}

/// A function, and the method of arrays that does the same.
template <class Lambda>
void define_both(nb::handle module, std::string_view signature, std::string_view doc, Lambda body) {
  define_function(module, signature, doc, body);
  define_method(array_type, signature, doc, body);
}

}  // namespace plait::python

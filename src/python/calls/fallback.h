/// Hands calls that plait can't run itself to NumPy, through the package's `_fallback` module.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "python/calls/boundary.h"

namespace plait::python {

/// The arguments of a call, as the vectorcall protocol has them.
struct Call {
  PyObject* const* arguments;  ///< The positional ones, then the values of the keywords.
  Py_ssize_t positional_count;
  PyObject* keywords;  ///< A tuple of names, or null.

  std::span<PyObject* const> positional() const {
    return {arguments, arguments + positional_count};
  }
  Py_ssize_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
};

/// Runs the body of a slot, or `in_numpy` if that throws NotNative.
template <class Body, class InNumpy>
[[gnu::always_inline]] inline PyObject* natively_or(Body&& body, InNumpy&& in_numpy) {
  return guarded([&]() -> nb::object {
    try {
      return body();
    } catch (const NotNative&) {
      return in_numpy();
    }
  });
}

/// Throws NotNative for a `Recorder` of that module, such as a symbol, which then gets the call.
void yield_to_recorder(nb::handle object);

nb::object make_tuple(std::span<PyObject* const> items);

/// Calls `function` as the user did.
nb::object forward(nb::handle function, const Call& call);

/// Runs a function of NumPy's on converted arguments. Users see `name` in profiles and warnings.
nb::object call_numpy(std::string_view name, nb::handle function, const Call& call);
nb::object call_numpy(std::string_view name, nb::handle function, nb::handle positional,
                      nb::handle keywords);

/// As `call_numpy`, for the function `module.name`.
nb::object call_numpy(const char* module, const char* name,
                      std::initializer_list<PyObject*> operands);

/// An attribute of `numpy.ndarray` that plait's arrays lack.
nb::object numpy_attribute(nb::handle array, nb::handle name);

}  // namespace plait::python

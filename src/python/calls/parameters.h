/// How an argument becomes the C++ type that a function's body asks for.
#pragma once

#include <optional>

#include "array/views.h"
#include "python/calls/dtypes.h"
#include "python/calls/operands.h"

namespace plait::python {

/// An argument `device=`. `Definition` has made it the current device for the length of the call.
struct DeviceArgument {
  bool is_given = false;
};

int64_t to_integer(nb::handle object);
int to_small_integer(nb::handle object);
double to_double(nb::handle object);
inline bool to_bool(nb::handle object) {
  return !object.is(Py_False) && checked(PyObject_IsTrue(object.ptr())) != 0;
}

/// Unlike Python, it does not count a 0-d array.
bool is_sequence(nb::handle object);

/// An int, or a sequence of them.
Dims to_dims(nb::handle object);
Order to_order(nb::handle object);
Casting to_casting(nb::handle object);
CopyMode to_copy_mode(nb::handle object);

/// The accelerator with the given name, or null for "cpu".
Device* to_accelerator(nb::handle object);

/// A Python number, or the value of a 0-d array.
Number to_any_number(nb::handle object);

nb::object to_tuple(const Dims& dims);

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

/// Gives a `T`, or a temporary that lends one. Any type not listed is made from the handle.
template <class T>
[[gnu::always_inline]] inline auto to_parameter(nb::handle object) {
  using std::is_same_v;
  if constexpr (is_optional<T>) {
    return object.is_none() ? T() : T(to_parameter<typename T::value_type>(object));
  } else if constexpr (is_same_v<T, Array>) {
    return ArrayArgument(object);
  } else if constexpr (is_same_v<T, Operand>) {
    return OperandArgument(object);
  } else if constexpr (is_same_v<T, Number>) {
    return to_any_number(object);
  } else if constexpr (is_same_v<T, bool>) {
    return to_bool(object);
  } else if constexpr (is_same_v<T, int64_t>) {
    return to_integer(object);
  } else if constexpr (is_same_v<T, int>) {
    return to_small_integer(object);
  } else if constexpr (is_same_v<T, double>) {
    return to_double(object);
  } else if constexpr (is_same_v<T, Dims>) {
    return to_dims(object);
  } else if constexpr (is_same_v<T, DType>) {
    return object.is_none() ? DType::float64 : to_dtype(object);
  } else if constexpr (is_same_v<T, Order>) {
    return to_order(object);
  } else if constexpr (is_same_v<T, Casting>) {
    return to_casting(object);
  } else if constexpr (is_same_v<T, CopyMode>) {
    return to_copy_mode(object);
  } else if constexpr (is_same_v<T, DeviceArgument>) {
    return DeviceArgument{!object.is_none()};
  } else {
    return T(object);
  }
}

}  // namespace plait::python

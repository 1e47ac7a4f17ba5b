/// Loops over single elements spend their time on a few operations on a few types. Where no type
/// has to be promoted, those are done here, for a fraction of the cost of entering the engine.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "python/array_object.h"

namespace plait::python {

/// Whether the elements may be read this moment, with no transform to see it.
[[gnu::always_inline]] inline bool is_at_hand(const Array& array) {
  return array.is_computed() && !array.is_traced();
}

/// The value of a 0-d array of type `T`, if it is at hand.
template <class T>
[[gnu::always_inline]] inline std::optional<T> peek_scalar(PyObject* object) {
  if (!is_exact_array(object)) return std::nullopt;
  const Array& array = array_of(object);
  if (array.dtype() != dtype_of<T> || array.ndim() != 0 || array.is_weak() || !is_at_hand(array)) {
    return std::nullopt;
  }
  T value;
  std::memcpy(&value, array.data(), sizeof value);
  return value;
}

/// As `peek_scalar`, or the value of a Python number that becomes a `T` beside such an array.
template <class T>
[[gnu::always_inline]] inline std::optional<T> peek_number(PyObject* object) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow != 0) return std::nullopt;
    if constexpr (std::is_integral_v<T>) {
      return std::in_range<T>(value) ? std::optional(static_cast<T>(value)) : std::nullopt;
    } else {
      return static_cast<T>(static_cast<double>(value));
    }
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (PyFloat_CheckExact(object)) return static_cast<T>(PyFloat_AS_DOUBLE(object));
  }
  return peek_scalar<T>(object);
}

template <class T>
nb::object new_scalar(T value) {
  return new_array(
      [&] { return Array::scalar(reinterpret_cast<const std::byte*>(&value), dtype_of<T>); });
}

template <class Operation, class T>
[[gnu::always_inline]] inline nb::object shortcut_as(PyObject* left, PyObject* right) {
  // A ratio of integers is promoted.
  if constexpr (std::is_floating_point_v<T> || !std::is_same_v<Operation, std::divides<>>) {
    const std::optional<T> a = peek_number<T>(left);
    const std::optional<T> b = peek_number<T>(right);
    if (a && b) return new_scalar(Operation()(*a, *b));
  }
  return {};
}

/// Applies one of the standard function objects, or gives null if that is for the engine.
template <class Operation>
[[gnu::always_inline]] inline nb::object shortcut(PyObject* left, PyObject* right) {
  PyObject* typed = is_exact_array(left) ? left : right;
  if (!is_exact_array(typed) || array_of(typed).ndim() != 0) return {};
  switch (array_of(typed).dtype()) {
    case DType::float64: return shortcut_as<Operation, double>(left, right);
    case DType::float32: return shortcut_as<Operation, float>(left, right);
    case DType::int64: return shortcut_as<Operation, int64_t>(left, right);
    case DType::int32: return shortcut_as<Operation, int32_t>(left, right);
    default: return {};
  }
}

}  // namespace plait::python

/// Loops over single elements spend their time on a few operations on a few types. Where no type
/// has to be promoted, those are done here, for a fraction of the cost of entering the engine.
#pragma once

#include <concepts>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "python/ndarray/array_object.h"

namespace plait::python {

/// Whether the elements may be read this moment, with no transform to see it.
/// The value of a 0-d array of type `T`, if it is at hand.
template <class T>
[[gnu::always_inline]] inline std::optional<T> peek_scalar(PyObject* object) {
  if (!is_exact_array(object)) return std::nullopt;
  const Array& array = array_of(object);
  if (array.dtype() != dtype_of<T> || array.ndim() != 0 || array.is_weak() || !array.is_at_hand()) {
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
[[gnu::noinline]] nb::object new_scalar(T value) {
  return new_array(
      [&] { return Array::scalar(reinterpret_cast<const std::byte*>(&value), dtype_of<T>); });
}

// The operations that differ between C++ and NumPy say which operands they agree on.

/// A ratio of integers is promoted.
struct Ratio {
  template <std::floating_point T>
  T operator()(T a, T b) const {
    return a / b;
  }
};

template <class Operation>
struct OnNaturals {
  static bool covers(auto a, auto b) { return std::cmp_greater_equal(a, 0) && b > 0; }
  auto operator()(std::integral auto a, std::integral auto b) const { return Operation()(a, b); }
};

template <bool leftwards>
struct Shift {
  template <class T>
  static bool covers(T /*bits*/, T count) {
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<Unsigned>(count) < std::numeric_limits<Unsigned>::digits;
  }
  auto operator()(std::integral auto bits, std::integral auto count) const {
    return leftwards ? bits << count : bits >> count;
  }
};

template <class Operation, class T>
[[gnu::always_inline]] inline nb::object shortcut_as(PyObject* left, PyObject* right) {
  if constexpr (std::is_invocable_v<Operation, T, T>) {
    const std::optional<T> a = peek_number<T>(left);
    const std::optional<T> b = peek_number<T>(right);
    if (!a || !b) return {};
    if constexpr (requires { Operation::covers(*a, *b); }) {
      if (!Operation::covers(*a, *b)) return {};
    }
    // C++ computes narrow integers as int.
    const auto result = Operation()(*a, *b);
    using Result = std::conditional_t<std::is_same_v<decltype(result), const bool>, bool, T>;
    return new_scalar(static_cast<Result>(result));
  }
  return {};
}

/// Applies a function object, or gives null if that is for the engine.
template <class Operation>
[[gnu::always_inline]] inline nb::object shortcut(PyObject* left, PyObject* right) {
  PyObject* typed = is_exact_array(left) ? left : right;
  if (!is_exact_array(typed) || array_of(typed).ndim() != 0) return {};
  switch (array_of(typed).dtype()) {
    case DType::float64: return shortcut_as<Operation, double>(left, right);
    case DType::float32: return shortcut_as<Operation, float>(left, right);
    case DType::int64: return shortcut_as<Operation, int64_t>(left, right);
    case DType::int32: return shortcut_as<Operation, int32_t>(left, right);
    case DType::int16: return shortcut_as<Operation, int16_t>(left, right);
    case DType::int8: return shortcut_as<Operation, int8_t>(left, right);
    case DType::uint64: return shortcut_as<Operation, uint64_t>(left, right);
    case DType::uint32: return shortcut_as<Operation, uint32_t>(left, right);
    case DType::uint16: return shortcut_as<Operation, uint16_t>(left, right);
    case DType::uint8: return shortcut_as<Operation, uint8_t>(left, right);
    default: return {};
  }
}

}  // namespace plait::python

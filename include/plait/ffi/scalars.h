/// How numbers, text, pointers, dtypes and devices cross in a value.
#pragma once

#include <plait/ffi/any.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace plait::ffi {

namespace detail {

/// An object that stands for a number, as a 0-d array does, is taken for that number.
inline AnyView as_number(AnyView value) {
  if (value.kind() != PLAIT_OBJECT) [[likely]] {
    return value;
  }
  PlaitValue number;
  check(plait_value_number(&value.raw(), &number));
  return AnyView(number);
}

template <class T>
concept Complex = std::floating_point<typename T::value_type> && requires(T z) { z.imag(); };

}  // namespace detail

template <class T>
  requires std::same_as<T, std::nullptr_t> || std::same_as<T, std::nullopt_t>
struct Convert<T> {
  static std::string name() { return "None"; }
  static AnyView view(T /*none*/) { return {}; }
};

template <>
struct Convert<bool> {
  static std::string name() { return "bool"; }
  static AnyView view(bool value) { return AnyView(PlaitValue{PLAIT_BOOL, 0, 0, {value}}); }
  static std::optional<bool> from(AnyView given) {
    const AnyView value = detail::as_number(given);
    return value.kind() == PLAIT_BOOL ? std::optional(value.raw().as.integer != 0) : std::nullopt;
  }
};

/// An integer never changes on its way in or out.
template <std::integral T>
  requires(sizeof(T) <= sizeof(int64_t))
struct Convert<T> {
  static std::string name() {
    return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T));
  }
  static AnyView view(T value) {
    const auto bits = static_cast<int64_t>(value);
    const uint16_t kind = std::is_unsigned_v<T> && bits < 0 ? PLAIT_UINT : PLAIT_INT;
    return AnyView(PlaitValue{kind, 0, 0, {bits}});
  }
  static std::optional<T> from(AnyView given) {
    const AnyView value = detail::as_number(given);
    const auto narrowed = static_cast<T>(value.raw().as.integer);
    const PlaitValue back = view(narrowed).raw();
    const bool is_same = back.kind == value.kind() && back.as.integer == value.raw().as.integer;
    return is_same ? std::optional(narrowed) : std::nullopt;
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Convert<T> {
  using Integer = std::underlying_type_t<T>;

  static std::string name() { return Convert<Integer>::name(); }
  static AnyView view(T value) { return static_cast<Integer>(value); }
  static std::optional<T> from(AnyView value) {
    const std::optional<Integer> number = value.try_as<Integer>();
    return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
  }
};

/// As in Python, an int will do for a float.
template <std::floating_point T>
struct Convert<T> {
  static std::string name() { return "float"; }
  static AnyView view(T value) {
    return AnyView(PlaitValue{PLAIT_FLOAT, 0, 0, {.floating = static_cast<double>(value)}});
  }
  static std::optional<T> from(AnyView given) {
    const PlaitValue value = detail::as_number(given).raw();
    if (value.kind == PLAIT_FLOAT) return static_cast<T>(value.as.floating);
    if (value.kind == PLAIT_INT) return static_cast<T>(value.as.integer);
    if (value.kind == PLAIT_UINT) return static_cast<T>(value.as.unsigned_integer);
    return std::nullopt;
  }
};

template <>
struct Convert<void*> {
  static std::string name() { return "pointer"; }
  static AnyView view(void* value) {
    return AnyView(PlaitValue{PLAIT_POINTER, 0, 0, {.pointer = value}});
  }
  static std::optional<void*> from(AnyView value) {
    return value.kind() == PLAIT_POINTER ? std::optional(value.raw().as.pointer) : std::nullopt;
  }
};

/// A `string_view` borrows from the value.
template <class T>
  requires std::same_as<T, std::string> || std::same_as<T, std::string_view>
struct Convert<T> {
  static std::string name() { return "str"; }
  static AnyView view(const T& text) { return detail::view_of_text(text, PLAIT_STRING_VIEW); }
  static std::optional<T> from(AnyView value) {
    const auto text = detail::text_in(value, PLAIT_STRING_VIEW, PLAIT_TYPE_STRING);
    return text ? std::optional<T>(*text) : std::nullopt;
  }
};

/// It only leaves, since a string that arrives need not end in a zero. Null is none.
template <class T>
  requires std::same_as<T, const char*> || std::same_as<T, char*>
struct Convert<T> {
  static std::string name() { return "str"; }
  static AnyView view(const char* text) {
    return text != nullptr ? detail::view_of_text(text, PLAIT_STRING_VIEW) : AnyView();
  }
};

/// Python's `bytes`.
struct Bytes {
  std::string data;
};

template <>
struct Convert<Bytes> {
  static std::string name() { return "bytes"; }
  static AnyView view(const Bytes& bytes) {
    return detail::view_of_text(bytes.data, PLAIT_BYTES_VIEW);
  }
  static std::optional<Bytes> from(AnyView value) {
    const auto text = detail::text_in(value, PLAIT_BYTES_VIEW, PLAIT_TYPE_BYTES);
    return text ? std::optional(Bytes{std::string(*text)}) : std::nullopt;
  }
};

/// An element type, in DLPack's terms.
struct DType : PlaitDLDataType {
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr DType(PlaitDLDataType dtype) : PlaitDLDataType(dtype) {}

  /// Parses a name such as "float32", "int8x4" or "bool".
  DType(const char* name) : PlaitDLDataType{} { check(plait_dtype_parse(name, this)); }
  // NOLINTEND(google-explicit-constructor)

  template <class T>
    requires std::is_arithmetic_v<T> || detail::Complex<T>
  static constexpr DType of() {
    constexpr uint8_t code = std::is_same_v<T, bool>       ? PLAIT_DL_BOOL
                             : std::is_floating_point_v<T> ? PLAIT_DL_FLOAT
                             : detail::Complex<T>          ? PLAIT_DL_COMPLEX
                             : std::is_signed_v<T>         ? PLAIT_DL_INT
                                                           : PLAIT_DL_UINT;
    return PlaitDLDataType{code, 8 * sizeof(T), 1};
  }

  std::string name() const { return Any::result_of(plait_dtype_name, *this).as<std::string>(); }

  friend constexpr bool operator==(DType a, DType b) {
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
  }
};

/// A name will do for one.
template <>
struct Convert<DType> {
  static std::string name() { return "dtype"; }
  static AnyView view(DType dtype) {
    PlaitValue value{PLAIT_DTYPE, 0, 0, {0}};
    value.as.dtype = dtype;
    return AnyView(value);
  }
  static std::optional<DType> from(AnyView value) {
    if (value.kind() == PLAIT_DTYPE) return value.raw().as.dtype;
    const std::optional<std::string> name = value.try_as<std::string>();
    return name ? std::optional<DType>(name->c_str()) : std::nullopt;
  }
};

struct Device : PlaitDLDevice {
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Device(PlaitDLDevice device = {PLAIT_DL_CPU, 0}) : PlaitDLDevice(device) {}

  /// Parses a name such as "cpu" or "cuda:0".
  Device(const char* name) : PlaitDLDevice{} { check(plait_device_parse(name, this)); }
  // NOLINTEND(google-explicit-constructor)

  std::string name() const { return Any::result_of(plait_device_name, *this).as<std::string>(); }

  friend constexpr bool operator==(Device a, Device b) {
    return a.device_type == b.device_type && a.device_id == b.device_id;
  }
};

/// A name will do for one.
template <>
struct Convert<Device> {
  static std::string name() { return "device"; }
  static AnyView view(Device device) {
    return AnyView(PlaitValue{PLAIT_DEVICE, 0, 0, {.device = device}});
  }
  static std::optional<Device> from(AnyView value) {
    if (value.kind() == PLAIT_DEVICE) return value.raw().as.device;
    const std::optional<std::string> name = value.try_as<std::string>();
    return name ? std::optional<Device>(name->c_str()) : std::nullopt;
  }
};

}  // namespace plait::ffi

/// Shapes, axes and dtypes as the array functions take them, and how those reach the registry.
///
/// The array interface is in an inline namespace, since the library has private classes and
/// functions by the same names.
#pragma once

#include <plait/ffi/function.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace plait::inline api {

using MaybeAxis = std::optional<int64_t>;
using MaybeDType = std::optional<ffi::DType>;

/// Python's `None`: an argument, or a bound of a slice, that is left out.
inline constexpr std::nullopt_t none = std::nullopt;

inline constexpr ffi::DType bool_ = ffi::DType::of<bool>();
inline constexpr ffi::DType int8 = ffi::DType::of<int8_t>();
inline constexpr ffi::DType int16 = ffi::DType::of<int16_t>();
inline constexpr ffi::DType int32 = ffi::DType::of<int32_t>();
inline constexpr ffi::DType int64 = ffi::DType::of<int64_t>();
inline constexpr ffi::DType uint8 = ffi::DType::of<uint8_t>();
inline constexpr ffi::DType uint16 = ffi::DType::of<uint16_t>();
inline constexpr ffi::DType uint32 = ffi::DType::of<uint32_t>();
inline constexpr ffi::DType uint64 = ffi::DType::of<uint64_t>();
inline constexpr ffi::DType float16 = PlaitDLDataType{PLAIT_DL_FLOAT, 16, 1};
inline constexpr ffi::DType float32 = ffi::DType::of<float>();
inline constexpr ffi::DType float64 = ffi::DType::of<double>();
inline constexpr ffi::DType complex64 = PlaitDLDataType{PLAIT_DL_COMPLEX, 64, 1};
inline constexpr ffi::DType complex128 = PlaitDLDataType{PLAIT_DL_COMPLEX, 128, 1};

/// A type that arrays can be made from and read as: a number, or a `std::complex`.
template <class T>
concept Element = std::is_arithmetic_v<T> || ffi::detail::Complex<T>;

// NOLINTBEGIN(google-explicit-constructor): these stand for what NumPy's functions take.

namespace detail {

template <class T>
concept Integral = std::integral<T> && !std::same_as<T, bool>;

/// Lets a list in braces mix integers of any types, as `{rows.size(), -1}` does.
struct Integer {
  template <Integral T>
  Integer(T number) : value(static_cast<int64_t>(number)) {
    if (number > 0 && value < 0) throw ffi::OverflowError(std::to_string(number) + " is too large");
  }

  int64_t value;
};

}  // namespace detail

/// One length for each axis: `{2, 3}`, or `5` for one axis, or `{}` for none.
class Shape : public std::vector<int64_t> {
 public:
  Shape() = default;
  Shape(std::initializer_list<detail::Integer> lengths) {
    for (const detail::Integer length : lengths) push_back(length.value);
  }
  template <detail::Integral T>
  Shape(T length) : Shape({detail::Integer(length)}) {}
  Shape(std::span<const int64_t> lengths) : vector(lengths.begin(), lengths.end()) {}
  Shape(const vector& lengths) : vector(lengths) {}
};

/// One axis, or several in braces. `{}` and `none` leave the choice to the function.
class Axes {
 public:
  Axes() = default;
  Axes(std::nullopt_t /*none*/) {}
  template <detail::Integral T>
  Axes(T axis) : value_(axis) {}
  Axes(std::initializer_list<detail::Integer> axes) : value_(Shape(axes)) {}
  Axes(const std::vector<int64_t>& axes) : value_(axes) {}

  const ffi::Any& value() const { return value_; }

 private:
  ffi::Any value_;
};

// NOLINTEND(google-explicit-constructor)

/// As Python prints a tuple.
template <class Traits>
auto& operator<<(std::basic_ostream<char, Traits>& out, const Shape& shape) {
  std::string text;
  for (const int64_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return out << "(" + text + (shape.size() == 1 ? ",)" : ")");
}

namespace detail {

/// A function of the registry, found at first use. It is never released, so it works during exit.
class Registered {
 public:
  explicit constexpr Registered(const char* name) : name_(name) {}

  template <class... Values>
  ffi::Any operator()(const Values&... values) {
    ffi::detail::Pack<sizeof...(Values)> pack;
    const PlaitFunction& callee = function();
    size_t index = 0;
    (pack.set(index++, values, callee), ...);
    return ffi::Any::result_of(plait_call, &callee, pack.values(), static_cast<int32_t>(index));
  }

 private:
  const PlaitFunction& function() {
    const PlaitFunction* const known = __atomic_load_n(&function_, __ATOMIC_ACQUIRE);
    return known != nullptr ? *known : find();
  }

  [[gnu::cold, gnu::noinline]] const PlaitFunction& find() {
    const ffi::Function found = ffi::get_function(name_);
    found.object()->retain();
    __atomic_store_n(&function_, &found.raw(), __ATOMIC_RELEASE);
    return found.raw();
  }

  const char* name_;
  const PlaitFunction* function_ = nullptr;
};

template <ffi::Literal name>
PLAIT_LOCAL inline constinit Registered call{name.text};

}  // namespace detail
}  // namespace plait::inline api

namespace plait::ffi {

template <class Traits>
auto& operator<<(std::basic_ostream<char, Traits>& out, DType dtype) {
  return out << dtype.name();
}

template <>
struct Convert<Axes> {
  static std::string name() { return "list[int64] | int64 | None"; }
  static AnyView view(const Axes& axes) { return axes.value(); }
};

}  // namespace plait::ffi

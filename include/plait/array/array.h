/// `Array`, and what indexes it.
#pragma once

#include <plait/array/arguments.h>
#include <plait/ffi/elements.h>

#include <cstring>
#include <utility>

namespace plait::inline api {

class Indexed;
class Key;
class Operand;

/// A handle on elements, as a name in Python is: a copy of it sees the same ones, and assignment
/// rebinds it. `const` is the handle's, as a pointer's is.
class Array : public ffi::Handle {
 public:
  static constexpr const char* type_name = "Array";
  static constexpr int32_t type_index = PLAIT_TYPE_ARRAY;

  using Handle::Handle;

  /// It has shape (0,).
  Array() : Array(float64, 0, nullptr) {}

  /// A copy of elements in C order.
  Array(ffi::DType dtype, const Shape& shape, const void* data)
      : Array(ffi::Any::result_of(plait_array_new, dtype, shape.data(),
                                  static_cast<int32_t>(shape.size()), data)) {}

  // NOLINTBEGIN(google-explicit-constructor)

  /// A 0-d array of the number's own type.
  template <Element T>
  Array(T number) : Array(ffi::DType::of<T>(), {}, &number) {}

  template <class T>
  Array(const ffi::Elements<T>& elements) : Array(ffi::Any(elements)) {}

  /// What a packed function returned. Throws TypeError unless that is an array.
  template <std::same_as<ffi::Any> Value>
  Array(Value value) : Handle(take(std::move(value))) {}

  // NOLINTEND(google-explicit-constructor)

  Array(const Array&) = default;
  Array(Array&&) = default;

  // Rebinding a temporary, as in `x.T() = y`, would be a write that is lost.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;

  ffi::DType dtype() const { return info().dtype; }
  int ndim() const { return info().ndim; }
  Shape shape() const { return lengths(); }

  /// The length of one axis, which may be counted from the end.
  int64_t shape(int axis) const {
    const int count = ndim();
    if (axis >= -count && axis < count) return lengths()[axis < 0 ? axis + count : axis];
    throw ffi::IndexError(view().description() + " has no axis " + std::to_string(axis));
  }

  int64_t size() const {
    int64_t product = 1;
    for (const int64_t length : lengths()) product *= length;
    return product;
  }

  Array astype(ffi::DType dtype) const { return detail::call<"op.astype">(view(), dtype); }
  Array copy() const { return detail::call<"op.copy">(view()); }
  Array ravel() const { return detail::call<"op.ravel">(view()); }
  Array reshape(const Shape& shape) const { return detail::call<"op.reshape">(view(), shape); }
  Array T() const { return detail::call<"op.transpose">(view()); }

  /// `x[i]` and `x(i, j)` are NumPy's `x[i]` and `x[i, j]`, and can be assigned to.
  Indexed operator[](const Key& key) const;
  template <std::convertible_to<Key>... Keys>
  Indexed operator()(const Keys&... keys) const;

  /// `x(i, j) = value` as `x.set({i, j}, value)`, which doesn't read `x(i, j)` first.
  void set(std::initializer_list<Key> keys, const Operand& value) const;

  /// The only element. An integer type must hold it exactly, and won't do for a float.
  template <Element Number = double>
  Number item() const {
    if (size() != 1) throw ffi::ValueError(view().description() + " is not one element");
    if constexpr (ffi::detail::Complex<Number>) {
      return to_vector<Number>()[0];
    } else {
      const bool is_cast = std::is_same_v<Number, bool> || dtype() == bool_;
      const Array source = is_cast ? astype(ffi::DType::of<Number>()) : *this;
      const Array element = ndim() == 0 ? source : source.reshape({});
      const ffi::AnyView number = ffi::detail::as_number(element.view());
      return (number.is_none() ? element.view() : number).as<Number>();
    }
  }

  explicit operator bool() const { return item<bool>(); }

  /// A copy of the elements in C order, cast as by `astype`.
  template <Element Number = double>
  std::vector<Number> to_vector() const {
    const ffi::Elements<const Number> packed = flat<Number>();
    return std::vector<Number>(packed.begin(), packed.end());
  }

  /// The same, into memory that has room for `size()` of them.
  template <Element Number>
  void copy_to(Number* destination) const {
    const ffi::Elements<const Number> packed = flat<Number>();
    if (size() > 0) std::memmove(destination, packed.data(), size() * sizeof(Number));
  }

  /// The array's own memory, to read as `const float` or to write as `float`.
  template <class Number>
  ffi::Elements<Number> elements() const {
    return view().as<ffi::Elements<Number>>();
  }

  /// As NumPy's `str`.
  std::string to_string() const { return detail::call<"array.str">(view()).as<std::string>(); }

  /// As the argument of a packed function.
  ffi::AnyView view() const {
    const ffi::AnyView value = ffi::AnyView::of(object().get());
    if (value.holds(PLAIT_TYPE_ERROR)) [[unlikely]] {
      // `Indexed` has put off an error until now.
      plait_retain(value.raw().as.object);
      ffi::throw_error(reinterpret_cast<PlaitError*>(value.raw().as.object));
    }
    return value;
  }

 private:
  static ffi::Ref<ffi::Object> take(ffi::Any value) {
    if (!value.holds(type_index)) ffi::throw_error(plait_conversion_error(type_name, &value.raw()));
    return ffi::detail::take_object(std::move(value));
  }

  PlaitArrayInfo info() const {
    PlaitArrayInfo result;
    ffi::check(plait_array_info(&view().raw(), &result));
    return result;
  }

  std::span<const int64_t> lengths() const {
    const PlaitArrayInfo facts = info();
    return {facts.shape, static_cast<size_t>(facts.ndim)};
  }

  template <class Number>
  ffi::Elements<const Number> flat() const {
    constexpr ffi::DType wanted = ffi::DType::of<Number>();
    return (dtype() == wanted ? *this : astype(wanted)).ravel().template elements<const Number>();
  }
};

template <class Traits>
auto& operator<<(std::basic_ostream<char, Traits>& out, const Array& array) {
  return out << array.to_string();
}

// NOLINTBEGIN(google-explicit-constructor): these stand for what NumPy's functions take.

/// An array or a number. As in Python, a number takes its width from the arrays beside it.
class Operand {
 public:
  Operand(const Array& array) : value_(array.view()) {}

  template <Element T>
  Operand(T number) {
    if constexpr (ffi::detail::Complex<T>) {
      value_ = detail::call<"array.complex">(number.real(), number.imag());
    } else {
      value_ = number;
    }
  }

  /// The function that gets it checks it.
  template <std::same_as<ffi::Any> Value>
  Operand(Value value) : value_(std::move(value)) {}

  const ffi::Any& value() const { return value_; }

 private:
  ffi::Any value_;
};

/// As Python's: `slice()` is `:`, `slice(3)` is `:3`, and `slice(1, none, 2)` is `1::2`.
struct Slice {
  MaybeAxis start, stop;
  int64_t step;
};
inline Slice slice(MaybeAxis stop = none) { return {none, stop, 1}; }
inline Slice slice(MaybeAxis start, MaybeAxis stop, int64_t step = 1) {
  return {start, stop, step};
}

struct Ellipsis {};
inline constexpr Ellipsis ellipsis;
inline constexpr std::nullopt_t newaxis = none;

/// One of the things between the commas of an index. An array has integers, or is a mask.
class Key {
 public:
  template <detail::Integral T>
  Key(T position) : value_(position) {}
  Key(const Slice& slice) : value_(ffi::List{slice.start, slice.stop, slice.step}) {}
  Key(Ellipsis /*ellipsis*/) : value_("...") {}
  Key(std::nullopt_t /*newaxis*/) {}
  Key(const Array& array) : value_(array.view()) {}

  static ffi::List list(std::initializer_list<Key> keys) {
    std::vector<ffi::Any> values;
    values.reserve(keys.size());
    for (const Key& key : keys) values.push_back(key.value_);
    return ffi::List(values);
  }

 private:
  ffi::Any value_;
};

// NOLINTEND(google-explicit-constructor)

/// What indexing gives: an array that remembers where it came from. To assign to it as a temporary,
/// as in `x[i] = y`, writes there. With a name of its own, it is like any other array.
class Indexed : public Array {
 public:
  Indexed(const Array& source, ffi::List keys)
      : Array(read(source, keys)), source_(source), keys_(std::move(keys)) {}

  /// The whole of `source`. It is how one arrives from a packed call, as a part of a tuple may.
  explicit Indexed(const Array& source)
      : Array(source), source_(source), keys_(Key::list({ellipsis})) {}
  Indexed(const Indexed&) = default;

  Indexed& operator=(const Indexed&) & = default;
  Indexed& operator=(const Array& other) & {
    Array::operator=(other);
    return *this;
  }

  template <std::convertible_to<Operand> Value>
  void operator=(const Value& value) && {
    const Operand written = value;
    // A pending read of the old elements would have to be computed before they were overwritten.
    Array::operator=(source_);
    detail::call<"array.set">(source_.view(), keys_, written.value());
  }

 private:
  /// `vmap` and `jit` can write through a mask, but refuse to read through it. Nobody knows yet
  /// which this is for, so their TypeError stands in for the array, and any use of that throws it.
  static ffi::Ref<ffi::Object> read(const Array& source, const ffi::List& keys) {
    const ffi::AnyView array = source.view();
    try {
      return ffi::detail::take_object(detail::call<"op.index">(array, keys));
    } catch (const ffi::TypeError& error) {
      return ffi::Ref<ffi::Object>(ffi::Object::from_header(&error.raw().header));
    }
  }

  Array source_;
  ffi::List keys_;
};

inline Indexed Array::operator[](const Key& key) const { return {*this, Key::list({key})}; }

template <std::convertible_to<Key>... Keys>
Indexed Array::operator()(const Keys&... keys) const {
  return {*this, Key::list({Key(keys)...})};
}

inline void Array::set(std::initializer_list<Key> keys, const Operand& value) const {
  detail::call<"array.set">(view(), Key::list(keys), value.value());
}

}  // namespace plait::inline api

namespace plait::ffi {

template <>
struct Convert<Array> {
  static std::string name() { return Array::type_name; }
  static AnyView view(const Array& array) { return array.view(); }
  static Any to(const Array& array) { return array.view(); }
  static std::optional<Array> from(AnyView value) {
    if (!value.holds(Array::type_index)) return std::nullopt;
    return Array(Ref<Object>(value.object()));
  }
};

template <>
struct Convert<Indexed> : Convert<Array> {
  static std::optional<Indexed> from(AnyView value) {
    return std::optional<Indexed>(Convert<Array>::from(value));
  }
};

template <>
struct Convert<Operand> {
  static std::string name() { return "Array | number"; }
  static AnyView view(const Operand& operand) { return operand.value(); }
  static std::optional<Operand> from(AnyView value) {
    const bool is_number = value.kind() >= PLAIT_BOOL && value.kind() <= PLAIT_FLOAT;
    if (!is_number && !value.holds(Array::type_index)) return std::nullopt;
    return Operand(Any(value));
  }
};

}  // namespace plait::ffi

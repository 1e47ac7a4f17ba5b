/// A value of any type that a packed function takes or returns, and its conversions to C++ types.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/dtype.h"
#include "base/error.h"
#include "base/ref.h"
#include "ffi/object.h"

namespace plait {

/// A type crosses by specialising this with `name()`, for messages; `to_any(value)`; and
/// `from_any(any)`, which is empty unless the value fits. It may go one way only.
template <class T>
struct Convert {};

class Any;

template <class T>
concept Convertible = !std::same_as<T, Any> && requires { &Convert<T>::to_any; };

class Any {
 public:
  /// From `string` on, the value is an object.
  enum class Tag : uint8_t {
    none,
    boolean,
    integer,
    floating,
    dtype,
    string,
    list,
    function,
    object
  };

  Any() = default;

  template <Convertible T>
  Any(T value)  // NOLINT(google-explicit-constructor): values stand wherever an `Any` does.
      : Any(Convert<T>::to_any(std::move(value))) {}

  Any(const Any& other) : tag_(other.tag_), payload_(other.payload_) {
    if (is_object()) payload_.object->retain();
  }
  Any(Any&& other) noexcept
      : tag_(std::exchange(other.tag_, Tag::none)), payload_(other.payload_) {}
  ~Any() {
    if (is_object()) payload_.object->release();
  }

  Any& operator=(Any other) noexcept {
    std::swap(tag_, other.tag_);
    std::swap(payload_, other.payload_);
    return *this;
  }

  Tag tag() const { return tag_; }
  bool is_none() const { return tag_ == Tag::none; }

  template <class T>
  std::optional<T> try_as() const {
    return Convert<T>::from_any(*this);
  }

  /// Raises TypeError unless the value fits.
  template <class T>
  T as() const {
    if (std::optional<T> value = try_as<T>()) return *std::move(value);
    throw TypeError("expected ", Convert<T>::name(), ", but got ", description());
  }

  /// The object that it holds, borrowed, or null unless that is a `T`.
  template <class T>
  T* object() const {
    return is_object() ? payload_.object->downcast<T>() : nullptr;
  }

  /// Its type, and its value if that is short: "int 3", "list of (int 3, str)", "plait.Array".
  std::string description() const;

 private:
  template <class T>
  friend struct Convert;

  union Payload {
    int64_t integer;  ///< A bool or a dtype too.
    double floating;
    Object* object;
  };

  Any(Tag tag, Payload payload) : tag_(tag), payload_(payload) {}
  bool is_object() const { return tag_ >= Tag::string; }

  /// Tags it by its type. Null is none.
  static Any holding(Ref<Object> object);

  Tag tag_ = Tag::none;
  Payload payload_{};
};

static_assert(sizeof(Any) == 16);

struct StringObject final : Object {
  static const ObjectType type;
  explicit StringObject(std::string_view text) : Object(type), text(text) {}
  const std::string text;
};

struct ListObject final : Object {
  static const ObjectType type;
  explicit ListObject(std::vector<Any> items) : Object(type), items(std::move(items)) {}
  const std::vector<Any> items;
};

template <>
struct Convert<Any> {
  static std::string name() { return "any"; }
  static std::optional<Any> from_any(const Any& value) { return std::make_optional(value); }
};

template <>
struct Convert<bool> {
  static std::string name() { return "bool"; }
  static Any to_any(bool value) { return {Any::Tag::boolean, {.integer = value}}; }
  static std::optional<bool> from_any(const Any& value) {
    if (value.tag_ != Any::Tag::boolean) return std::nullopt;
    return value.payload_.integer != 0;
  }
};

/// An integer never changes on its way in or out.
template <std::integral T>
struct Convert<T> {
  static std::string name() { return concat(std::is_signed_v<T> ? "int" : "uint", 8 * sizeof(T)); }
  static Any to_any(T value) {
    if (!std::in_range<int64_t>(value)) throw OverflowError(value, " is out of range for int64");
    return {Any::Tag::integer, {.integer = static_cast<int64_t>(value)}};
  }
  static std::optional<T> from_any(const Any& value) {
    if (value.tag_ != Any::Tag::integer || !std::in_range<T>(value.payload_.integer)) return {};
    return static_cast<T>(value.payload_.integer);
  }
};

/// As in Python, an int will do for a float.
template <std::floating_point T>
struct Convert<T> {
  static std::string name() { return "float"; }
  static Any to_any(T value) { return {Any::Tag::floating, {.floating = value}}; }
  static std::optional<T> from_any(const Any& value) {
    if (value.tag_ == Any::Tag::integer) return static_cast<T>(value.payload_.integer);
    if (value.tag_ == Any::Tag::floating) return static_cast<T>(value.payload_.floating);
    return std::nullopt;
  }
};

template <>
struct Convert<DType> {
  static std::string name() { return "dtype"; }
  static Any to_any(DType dtype) { return {Any::Tag::dtype, {.integer = index_of(dtype)}}; }
  static std::optional<DType> from_any(const Any& value) {
    if (value.tag_ != Any::Tag::dtype) return std::nullopt;
    return static_cast<DType>(value.payload_.integer);
  }
};

template <std::derived_from<Object> T>
struct Convert<Ref<T>> {
  static std::string name() { return std::string(T::type.key); }
  static Any to_any(Ref<T> object) { return Any::holding(std::move(object)); }
  static std::optional<Ref<T>> from_any(const Any& value) {
    T* object = value.object<T>();
    return object != nullptr ? std::optional(Ref(object)) : std::nullopt;
  }
};

/// A `string_view` borrows from the `Any`.
template <std::convertible_to<std::string_view> T>
struct Convert<T> {
  static std::string name() { return "str"; }
  static Any to_any(std::string_view text) { return make_ref<StringObject>(text); }
  static std::optional<T> from_any(const Any& value) {
    const auto* string = value.object<StringObject>();
    return string != nullptr ? std::optional<T>(string->text) : std::nullopt;
  }
};

template <class T>
struct Convert<std::optional<T>> {
  static std::string name() { return Convert<T>::name() + " or none"; }
  static Any to_any(std::optional<T> value) { return value ? Any(*std::move(value)) : Any(); }
  static std::optional<std::optional<T>> from_any(const Any& value) {
    using Result = std::optional<std::optional<T>>;
    if (value.is_none()) return Result(std::in_place);
    std::optional<T> inner = value.try_as<T>();
    return inner ? Result(std::in_place, *std::move(inner)) : Result();
  }
};

/// Any container that grows by `push_back` is a list.
template <class List>
  requires(!std::convertible_to<List, std::string_view>) &&
          requires(List list, typename List::value_type item) { list.push_back(item); }
struct Convert<List> {
  using Item = typename List::value_type;

  static std::string name() { return "list of " + Convert<Item>::name(); }
  static Any to_any(const List& list) {
    return make_ref<ListObject>(std::vector<Any>(list.begin(), list.end()));
  }
  static std::optional<List> from_any(const Any& value) {
    const auto* source = value.object<ListObject>();
    if (source == nullptr) return std::nullopt;
    List list;
    for (const Any& item : source->items) {
      std::optional<Item> converted = item.try_as<Item>();
      if (!converted) return std::nullopt;
      list.push_back(*std::move(converted));
    }
    return list;
  }
};

}  // namespace plait

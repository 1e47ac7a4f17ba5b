/// A value of any type that a function takes or returns: `AnyView` borrows it, and `Any` owns it.
#pragma once

#include <plait/ffi/object.h>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace plait::ffi {

/// A type crosses by specialising this with `name()`, for messages, and any of:
/// - `from(AnyView)`, an optional that is empty unless the value fits;
/// - `view(const T&)`, an `AnyView` that borrows from its argument;
/// - `to(T)`, an `Any`.
///
/// A type with all three is taken to be a counted reference, and can be moved through a call.
template <class T>
struct Convert {};

template <class T>
concept Viewable = requires { &Convert<T>::view; };

template <class T>
concept Ownable = requires { &Convert<T>::to; };

class AnyView;

namespace detail {

template <class T>
concept NotAValue = !std::is_base_of_v<AnyView, std::remove_cvref_t<T>>;

}  // namespace detail

class AnyView {
 public:
  AnyView() = default;
  explicit AnyView(const PlaitValue& value) : value_(value) {}

  template <detail::NotAValue T>
    requires Viewable<std::decay_t<const T>>
  AnyView(const T& value)  // NOLINT(google-explicit-constructor)
      : AnyView(Convert<std::decay_t<const T>>::view(value)) {}

  /// Null is none.
  static AnyView of(const Object* object) {
    if (object == nullptr) return {};
    return AnyView(PlaitValue{PLAIT_OBJECT, 0, 0, {.object = object->header()}});
  }

  const PlaitValue& raw() const { return value_; }
  int kind() const { return value_.kind; }
  bool is_none() const { return kind() == PLAIT_NONE; }

  /// The object that it holds, borrowed, or null unless that is a `T`.
  template <ObjectClass T = Object>
  T* object() const {
    return kind() == PLAIT_OBJECT ? Object::from_header(value_.as.object)->downcast<T>() : nullptr;
  }

  /// Whether it holds an object of a built-in type, such as PLAIT_TYPE_LIST, or of one derived.
  bool holds(int32_t type_index) const {
    if (kind() != PLAIT_OBJECT) return false;
    const PlaitType& type = *value_.as.object->type;
    return type.index == type_index || (type.depth > 1 && type.lineage[1] == type_index);
  }

  template <class T>
  std::optional<T> try_as() const {
    return Convert<T>::from(*this);
  }

  /// Throws TypeError unless the value fits, or OverflowError for an integer that is out of range.
  template <class T>
  T as() const {
    std::optional<T> value = try_as<T>();
    if (!value) [[unlikely]] {
      throw_error(plait_conversion_error(Convert<T>::name().c_str(), &value_));
    }
    return *std::move(value);
  }

  /// Its type, and its value if that is short: "int 3", "list of (int 3, str)".
  std::string description() const;

 protected:
  PlaitValue value_{};
};

class Any : public AnyView {
 public:
  Any() = default;

  Any(const AnyView& view) {  // NOLINT(google-explicit-constructor)
    if (view.kind() == PLAIT_STRING_VIEW || view.kind() == PLAIT_BYTES_VIEW) {
      check(plait_value_copy(&view.raw(), &value_));
      return;
    }
    value_ = {view.raw().kind, 0, 0, view.raw().as};
    if (const Object* held = object()) held->retain();
  }

  template <detail::NotAValue T>
    requires Ownable<std::decay_t<T>> || Viewable<std::decay_t<T>>
  Any(T&& value) : Any(convert(std::forward<T>(value))) {}  // NOLINT(google-explicit-constructor)

  Any(const Any& other) : Any(static_cast<const AnyView&>(other)) {}
  Any(Any&& other) noexcept : AnyView(other.detach()) {}
  ~Any() {
    if (const Object* held = object()) held->release();
  }

  Any& operator=(Any other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }

  /// Takes over an owned value.
  static Any adopt(const PlaitValue& value) {
    Any result;
    result.value_ = value;
    return result;
  }

  /// Calls a function of the C ABI whose last parameter is its result.
  template <class Function, class... Arguments>
  static Any result_of(Function function, Arguments... arguments) {
    Any result;
    check(function(arguments..., &result.value_));
    return result;
  }

  /// Gives up the value without releasing it.
  [[nodiscard]] PlaitValue detach() { return std::exchange(value_, {}); }

 private:
  template <class T>
  static Any convert(T&& value) {
    if constexpr (Ownable<std::decay_t<T>>) {
      return Convert<std::decay_t<T>>::to(std::forward<T>(value));
    } else {
      return Any(Convert<std::decay_t<T>>::view(value));
    }
  }
};

static_assert(sizeof(AnyView) == sizeof(PlaitValue) && sizeof(Any) == sizeof(PlaitValue));

namespace detail {

/// The text of a string or of bytes, in either form.
inline std::optional<std::string_view> text_in(AnyView value, int view_kind, int32_t type_index) {
  if (value.kind() == view_kind) return std::string_view(value.raw().as.view, value.raw().size);
  if (!value.holds(type_index)) return std::nullopt;
  const auto* string = reinterpret_cast<const PlaitString*>(value.raw().as.object);
  return std::string_view(string->data, string->size);
}

inline AnyView view_of_text(std::string_view text, uint16_t kind) {
  if (text.size() > UINT32_MAX) throw OverflowError("text of 4 GiB or more must be an object");
  return AnyView(PlaitValue{kind, 0, static_cast<uint32_t>(text.size()), {.view = text.data()}});
}

}  // namespace detail

inline std::string AnyView::description() const {
  const Any text = Any::result_of(plait_value_describe, &value_);
  return reinterpret_cast<const PlaitString*>(text.raw().as.object)->data;
}

template <>
struct Convert<AnyView> {
  static std::string name() { return "any"; }
  static AnyView view(AnyView value) {
    return AnyView(PlaitValue{value.raw().kind, 0, value.raw().size, value.raw().as});
  }
  static std::optional<AnyView> from(AnyView value) { return {view(value)}; }
};

template <>
struct Convert<Any> : Convert<AnyView> {
  static Any to(Any value) { return value; }
  static std::optional<Any> from(AnyView value) { return std::optional<Any>(std::in_place, value); }
};

/// A pointer to an object borrows it.
template <ObjectClass T>
struct Convert<T*> {
  static std::string name() { return T::type_key; }
  static AnyView view(const T* object) { return AnyView::of(object); }
  static std::optional<T*> from(AnyView value) {
    T* const object = value.object<T>();
    return object != nullptr ? std::optional(object) : std::nullopt;
  }
};

/// A null one leaves as none, but none arrives only in an optional.
template <class T>
struct Convert<Ref<T>> {
  static std::string name() { return T::type_key; }
  static AnyView view(const Ref<T>& object) { return AnyView::of(object.get()); }
  static Any to(Ref<T> object) { return Any::adopt(AnyView::of(object.detach()).raw()); }
  static std::optional<Ref<T>> from(AnyView value) {
    T* const object = value.object<T>();
    return object != nullptr ? std::optional(Ref<T>(object)) : std::nullopt;
  }
};

template <std::derived_from<Handle> T>
struct Convert<T> {
  static std::string name() { return T::type_name; }
  static AnyView view(const T& handle) { return AnyView::of(handle.object().get()); }
  static Any to(T handle) { return std::move(handle).object(); }
  static std::optional<T> from(AnyView value) {
    if (!value.holds(T::type_index)) return std::nullopt;
    return std::optional<T>(std::in_place, Ref<Object>(value.object()));
  }
};

}  // namespace plait::ffi

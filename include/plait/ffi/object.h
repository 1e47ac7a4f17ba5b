/// Objects that cross between languages and threads: counted atomically, and typed by a key.
///
///     struct Counter : Derive<Counter, "demo.Counter"> { int64_t count = 0; };
///     Ref<Counter> counter = make_object<Counter>();
#pragma once

#include <plait/ffi/error.h>

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

namespace plait::ffi {

class Object;

template <class T>
concept ObjectClass = std::derived_from<T, Object>;

template <ObjectClass T>
PLAIT_LOCAL const PlaitType* type_of();

/// Derive from it through `Derive`, and make instances with `make_object`.
class Object : private PlaitObject {
 public:
  using Self = Object;
  static constexpr const char* type_key = "plait.Object";

  Object() : PlaitObject{1, nullptr, nullptr} {}

  /// A copy is another object, with a count of its own.
  Object(const Object& /*other*/) : Object() {}
  Object& operator=(const Object& /*other*/) { return *this; }

  static Object* from_header(const PlaitObject* header) {
    return static_cast<Object*>(const_cast<PlaitObject*>(header));
  }
  PlaitObject* header() const { return const_cast<Object*>(this); }

  const PlaitType& type() const { return *PlaitObject::type; }
  int64_t use_count() const { return __atomic_load_n(&references, __ATOMIC_ACQUIRE); }

  template <ObjectClass T>
  bool is_instance() const {
    static_assert(std::is_same_v<const T, const typename T::Self>, "T needs a `Derive` of its own");
    if constexpr (std::is_same_v<const T, const Object>) return true;
    return plait_is_instance(this, type_of<std::remove_const_t<T>>()) != 0;
  }

  /// Null unless it is a `T`.
  template <ObjectClass T>
  T* downcast() {
    return is_instance<T>() ? static_cast<T*>(this) : nullptr;
  }
  template <ObjectClass T>
  const T* downcast() const {
    return const_cast<Object*>(this)->downcast<T>();
  }

  void retain() const { __atomic_fetch_add(&header()->references, 1, __ATOMIC_RELAXED); }
  void release() const {
    if (__atomic_fetch_sub(&header()->references, 1, __ATOMIC_ACQ_REL) == 1) {
      plait_destroy(header());
    }
  }
};

/// The base of a class `Class` that inherits from `Base`. Its constructors are `Base`'s.
template <class Class, Literal key, ObjectClass Base = Object>
class Derive : public Base {
 public:
  using Self = Class;
  using Parent = Base;
  static constexpr const char* type_key = key.text;

  using Base::Base;
};

/// An owning pointer to an object, or null.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}  // NOLINT(google-explicit-constructor)

  /// Takes a new reference.
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) as_object().retain();
  }

  /// Takes over the caller's reference.
  static Ref adopt(T* object) {
    Ref result;
    result.object_ = object;
    return result;
  }

  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.detach()) {}

  template <class Derived>
    requires std::is_convertible_v<Derived*, T*>
  Ref(Ref<Derived> other) : object_(other.detach()) {}  // NOLINT(google-explicit-constructor)

  ~Ref() {
    if (object_ != nullptr) as_object().release();
  }

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  /// Gives up the reference without releasing it.
  [[nodiscard]] T* detach() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  friend bool operator==(const Ref&, const Ref&) = default;

 private:
  /// `T` may have members of its own with the names of `Object`'s.
  const Object& as_object() const { return *object_; }

  T* object_ = nullptr;
};

namespace detail {

/// Two libraries may each have a class of one name, so each looks its types up for itself.
template <class T>
struct PLAIT_LOCAL TypeCache {
  static inline const PlaitType* type = nullptr;

  [[gnu::cold, gnu::noinline]] static const PlaitType* fill(bool is_definition) {
    using Self = typename T::Self;
    const PlaitType* found = nullptr;
    if constexpr (std::is_same_v<Self, Object>) {
      found = plait_type_find(Object::type_key);
    } else {
      check(plait_type_register(Self::type_key, type_of<typename Self::Parent>(), sizeof(Self),
                                is_definition, &found));
    }
    __atomic_store_n(&type, found, __ATOMIC_RELEASE);
    return found;
  }
};

}  // namespace detail

template <ObjectClass T>
const PlaitType* type_of() {
  using Cache = detail::TypeCache<typename T::Self>;
  const PlaitType* const type = __atomic_load_n(&Cache::type, __ATOMIC_ACQUIRE);
  return type != nullptr ? type : Cache::fill(false);
}

template <ObjectClass T, class... Arguments>
PLAIT_LOCAL Ref<T> make_object(Arguments&&... arguments) {
  const PlaitType* const type = type_of<T>();
  T* const object = new T(std::forward<Arguments>(arguments)...);
  PlaitObject* const header = static_cast<Object*>(object)->header();
  header->type = type;
  header->destroy = [](PlaitObject* self) { delete static_cast<T*>(Object::from_header(self)); };
  return Ref<T>::adopt(object);
}

/// The base of classes that stand for an object of a built-in type, as `Function` and `List` do.
/// Copies share the object. A subclass has a `type_name`, a `type_index`, and a constructor from
/// a `Ref<Object>`; with those it crosses in a value.
class Handle {
 public:
  explicit Handle(Ref<Object> object) : object_(std::move(object)) {}

  const Ref<Object>& object() const& { return object_; }
  Ref<Object> object() && { return std::move(object_); }
  bool same_as(const Handle& other) const { return object_ == other.object_; }

 protected:
  /// The object as the C structure that it is.
  template <class Structure>
  const Structure& contents() const {
    return *reinterpret_cast<const Structure*>(object_->header());
  }

 private:
  Ref<Object> object_;
};

}  // namespace plait::ffi

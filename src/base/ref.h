/// An owning pointer to an object that counts its own references with `retain()` and `release()`.
#pragma once

#include <concepts>
#include <utility>

namespace plait {

template <class T>
class Ref {
 public:
  Ref() = default;

  /// Takes a new reference. Objects are born with none, so `Ref(new T)` is the only owner.
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) object_->retain();
  }

  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.detach()) {}

  template <std::derived_from<T> Derived>
  Ref(Ref<Derived> other) : object_(other.detach()) {}  // NOLINT(google-explicit-constructor)

  ~Ref() {
    if (object_ != nullptr) object_->release();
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
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace plait

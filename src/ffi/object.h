/// Objects that cross between languages and threads: counted atomically, and typed by a key.
#pragma once

#include <atomic>
#include <concepts>
#include <string_view>

namespace plait {

/// There is one for each class of object, so its address identifies the class.
struct ObjectType {
  std::string_view key;
  const ObjectType* parent;
};

/// A subclass declares a `static const ObjectType type`, defines it in a source file so that there
/// is one copy across libraries, and passes it to this constructor. Hold objects by `Ref`.
class Object {
 public:
  static const ObjectType type;

  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  std::string_view type_key() const { return type_->key; }

  /// This object as a `T`, or null if it is not one.
  template <std::derived_from<Object> T>
  T* downcast() {
    const ObjectType* ancestor = type_;
    while (ancestor != nullptr && ancestor != &T::type) ancestor = ancestor->parent;
    return ancestor != nullptr ? static_cast<T*>(this) : nullptr;
  }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 protected:
  explicit Object(const ObjectType& actual_type) : type_(&actual_type) {}
  virtual ~Object() = default;

 private:
  const ObjectType* type_;
  std::atomic<int> references_ = 0;
};

}  // namespace plait

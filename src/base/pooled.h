/// Recycles the small objects that every operation makes, for which malloc would be a large share
/// of the cost. Needs the engine lock.
#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace plait {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool address_sanitizer = true;
#elif defined(__has_feature)
inline constexpr bool address_sanitizer = __has_feature(address_sanitizer);
#else
inline constexpr bool address_sanitizer = false;
#endif

/// Derive `T` from `Pooled<T>` to give it a free list of its own.
template <class T>
class Pooled {
 public:
  static void* operator new(size_t size) {
    return count_ > 0 ? free_[--count_] : ::operator new(size);
  }

  static void operator delete(void* block) {
    // Recycling would hide a use after free from the sanitizer.
    if (address_sanitizer || count_ == free_.size()) return ::operator delete(block);
    free_[count_++] = block;
  }

 private:
  Pooled() = default;
  friend T;

  static inline std::array<void*, 512> free_;
  static inline size_t count_ = 0;
};

}  // namespace plait

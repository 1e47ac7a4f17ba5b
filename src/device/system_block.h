/// Memory as the system hands it out, before any caching. Needs the engine lock.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/padding.h"

namespace plait {

class SystemBlock {
 public:
  /// Blocks of this size or more are mapped on huge pages, and start as zeros.
  static constexpr int64_t huge_page = int64_t{2} << 20;

  /// `capacity` is a multiple of `cache_line`. Throws `std::bad_alloc` if the system refuses.
  explicit SystemBlock(int64_t capacity);
  SystemBlock(const SystemBlock&) = delete;
  SystemBlock& operator=(const SystemBlock&) = delete;
  ~SystemBlock();

  /// Aligned to `cache_line`.
  std::byte* data() const { return start_ + stagger_; }
  int64_t capacity() const { return capacity_; }

  /// Tells the address sanitizer, if there is one, that only the first `bytes` may be touched.
  void limit_access(int64_t bytes) const;

 private:
  bool is_mapped() const { return capacity_ >= huge_page; }

  int64_t capacity_;
  int64_t stagger_;
  std::byte* start_;
};

/// The machine's memory, or the container's if that is less.
int64_t usable_memory();

}  // namespace plait

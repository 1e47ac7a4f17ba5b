/// A block of memory that holds array elements. Needs the engine lock.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ref.h"

namespace plait {

class Device;

class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }

  /// The accelerator that has the memory, or null for main memory. On an accelerator `data` is good
  /// only for comparing addresses, and is null if the driver has none.
  Device* device() const { return device_; }

  /// Whether the memory came from outside, and code there can still reach it. Once false, it stays
  /// false.
  virtual bool is_visible_outside() const { return false; }

  /// Whether the memory came from plait's allocator, and so may be given to another array.
  virtual bool is_reusable() const { return false; }

  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) destroy();
  }

 protected:
  Buffer(std::byte* data, int64_t size, Device* device = nullptr)
      : data_(data), size_(size), device_(device) {}
  virtual ~Buffer() = default;

  /// May be called in the middle of any engine operation, so it must not run the host's code.
  virtual void destroy() noexcept = 0;

 private:
  std::byte* data_;
  int64_t size_;
  Device* device_;
  int references_ = 0;
};

}  // namespace plait

/// The arguments of one launch, in the order of the kernel's parameters.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "device/buffer.h"

namespace plait::gpu {

class Arguments {
 public:
  struct Item {
    Buffer* buffer;  ///< If null, the argument is `size` bytes from `start` in `bytes()`.
    size_t start;    ///< Otherwise it points this many bytes into the buffer.
    size_t size;
    bool is_shared = false;  ///< It is instead a pointer to `size` bytes for each block.
  };

  /// A pointer. `offset` is a multiple of `Traits::pointer_alignment`. That is large in OpenCL, so
  /// generated kernels take their offsets as numbers.
  void add_buffer(Buffer& buffer, size_t offset = 0) { items_.push_back({&buffer, offset, 0}); }

  /// A number or a structure, by value.
  void add_bytes(std::span<const std::byte> value) {
    items_.push_back({nullptr, bytes_.size(), value.size()});
    bytes_.insert(bytes_.end(), value.begin(), value.end());
  }

  /// For a `__local` pointer, which only OpenCL has.
  void add_shared(size_t bytes) { items_.push_back({nullptr, 0, bytes, true}); }

  template <class T>
  void add(const T& value) {
    add_bytes(std::as_bytes(std::span(&value, 1)));
  }

  std::span<const Item> items() const { return items_; }
  const std::byte* bytes() const { return bytes_.data(); }

 private:
  std::vector<Item> items_;
  std::vector<std::byte> bytes_;
};

}  // namespace plait::gpu

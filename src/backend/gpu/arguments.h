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
    size_t start;
    size_t size;
  };

  /// A pointer to the start of a buffer. OpenCL has no others, so offsets travel as numbers.
  void add_buffer(Buffer& buffer) { items_.push_back({&buffer, 0, 0}); }

  /// A number or a structure, by value.
  void add_bytes(std::span<const std::byte> value) {
    items_.push_back({nullptr, bytes_.size(), value.size()});
    bytes_.insert(bytes_.end(), value.begin(), value.end());
  }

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

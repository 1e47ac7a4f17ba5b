/// What the tests of GPUs share, whether the driver is real or fake.
#pragma once

#include <utility>
#include <vector>

#include "backend/gpu/gpu.h"

namespace plait::gpu {

/// Makes a stream the current one.
class OnStream {
 public:
  explicit OnStream(std::shared_ptr<Stream> stream)
      : outer_(std::exchange(thread_selection().stream, std::move(stream))) {}
  ~OnStream() { thread_selection().stream = outer_; }

 private:
  std::shared_ptr<Stream> outer_;
};

template <class T>
Ref<Buffer> uploaded(Gpu& gpu, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  Ref<Buffer> buffer = gpu.allocate(std::ssize(bytes));
  gpu.upload({buffer.get()}, bytes.data(), std::ssize(bytes));
  return buffer;
}

template <class T>
std::vector<T> downloaded(Gpu& gpu, const Ref<Buffer>& buffer) {
  std::vector<T> values(buffer->size() / sizeof(T));
  gpu.download(reinterpret_cast<std::byte*>(values.data()), {buffer.get()}, buffer->size());
  return values;
}

}  // namespace plait::gpu

/// Matrix products by CLBlast, which is loaded at the first one that is large enough.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "backend/gpu/work.h"
#include "backend/opencl/api.h"

namespace plait::opencl {

/// For one device. It is thread-safe.
class Blas {
 public:
  explicit Blas(bool is_cpu) : is_cpu_(is_cpu) {}

  /// Whether it would take this product, but has yet to compile its kernels for it.
  bool needs_preparing(const gpu::Product& product) const;

  /// Compiles them, by running a tiny product of the same kind on `queue`.
  void prepare(cl::Context context, cl::Queue queue, const gpu::Product& product);

  /// Returns false if CLBlast isn't installed, or the product doesn't suit it.
  bool multiply(cl::Queue queue, const gpu::Product& product) const;

 private:
  enum class State : uint8_t { untried, ready, unusable };

  bool suits(const gpu::Product& product) const;

  bool is_cpu_;

  /// By dtype, and by whether there are several products: each is a program of its own.
  std::array<std::array<std::atomic<State>, 2>, dtype_count> states_{};
};

}  // namespace plait::opencl

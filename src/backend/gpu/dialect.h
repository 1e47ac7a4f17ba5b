/// The language of generated kernels: the C that CUDA C++ and OpenCL C 1.2 share, and a few names
/// for what they don't.
///
///   KERNEL(parameters) {...}           The entry point.
///   KERNEL_OF(n)(parameters) {...}     The same, for blocks of exactly (n, 1, 1) threads.
///   FUNCTION float f(float x) {...}    Any other function. There is no overloading.
///   GLOBAL float* p                    A pointer into a buffer. Casts must keep the word.
///   SHARED float tile[64];             A block's memory, declared at the top of the entry point.
///   IN_SHARED float* p                 A pointer into that.
///   CONSTANT float table[] = {...};    At file scope.
///   THREAD_X, BLOCK_X                  Indices as uint32_t, and likewise _Y and _Z.
///   THREADS_X, BLOCKS_X                How many of each there are.
///   BARRIER();                         Orders shared memory. Every thread must reach the same one.
///   UNROLL, NO_UNROLL                  Before a loop.
///   int8_t ... uint64_t                Write 64-bit literals with L or UL.
///   Bits8 ... Bits128                  Move that many bits at once, if aligned to as many.
///   HIGH_HALF_32(a, b)                 Of the product of two uint32_t, and likewise _64.
///   IS_CUDA                            1 or 0. Only CUDA has SHUFFLE_XOR(uint32_t, distance),
///                                      which all 32 threads of a warp must reach.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "backend/gpu/traits.h"
#include "base/text.h"

namespace plait::gpu {

/// Defines those names, and enables `double` where there is one. Every source starts with it.
std::string_view prelude(Dialect dialect);

/// Source text, written line by line.
class Source {
 public:
  template <class... Parts>
  void line(const Parts&... parts) {
    text_.append(2 * depth_, ' ').append(concat(parts...)).push_back('\n');
  }

  /// A line that ends by opening a brace.
  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts..., sizeof...(parts) == 0 ? "{" : " {");
    ++depth_;
  }

  void close(std::string_view after = {}) {
    --depth_;
    line("}", after);
  }

  /// Whole lines, as they are.
  void append(std::string_view text) { text_.append(text); }

  const std::string& text() const& { return text_; }
  std::string text() && { return std::move(text_); }

 private:
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace plait::gpu

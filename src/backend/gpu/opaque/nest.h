/// Launches a hand-written kernel over strided operands of one shape, with a thread or a block for
/// each index. The kernel's parameters are a `Nest`, a pointer to bytes for each operand that has a
/// buffer, and then any int64 numbers. Besides the dialect, its text has these names:
///
///   BLOCK                          The threads in a block.
///   thread_index(nest)             This thread's index. Those from `nest.end` on have no work.
///   block_index(nest)              This block's, if each index has a block.
///   locate(nest, index).of[i]      Where operand `i` is at an index: in bytes, or as a number.
///   least(a, b)                    Of two int64 numbers.
///   Element, ZERO                  The type in which elements are computed.
///   load(place), store(place, x)   Of one element, which must be aligned.
///   add(x, y), multiply(x, y)      Rounded as the element-wise operations are.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "backend/gpu/opaque/operand.h"

namespace plait::gpu {

/// So many threads hide the latency of a large GPU's memory. It is the same for all devices, since
/// it decides the order in which sums are added.
inline constexpr int64_t enough_threads = int64_t{1} << 15;

/// Work that can be cut at will is cut into about this many pieces.
inline constexpr int64_t ample_threads = 4 * enough_threads;

struct NestKernel {
  std::string_view name;  ///< It tells `text` from all others.
  std::string_view text;
  DType dtype;                   ///< Of the operands that `load` and `store` touch.
  std::string definitions = {};  ///< Whole lines, which come before `text`.
  DType computed = dtype;
  int threads = 128;  ///< In a block, unless the device allows fewer.
  bool has_block_per_index = false;
};

void launch_nest(Gpu& gpu, const NestKernel& kernel, std::initializer_list<Operand> operands,
                 std::initializer_list<int64_t> numbers);

}  // namespace plait::gpu

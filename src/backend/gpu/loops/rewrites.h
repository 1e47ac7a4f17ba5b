/// Loops that do another's work in a way that suits a GPU better.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/gpu/loops/job.h"

namespace plait::gpu {

/// Two loops that meet in one more buffer, which holds a result for each part of each fold.
struct TwoPasses {
  /// Has a new first axis, which counts the parts. It stores their results, and runs no epilogue.
  plan::Loop first;

  /// Folds those. Its arg-reductions have no access, and take positions as a second input.
  plan::Loop second;

  int64_t bytes = 0;
};

TwoPasses split_folds(const plan::Loop& loop, int64_t parts, int new_buffer);

/// An element-wise loop with a transposed operand, taken in narrow strips of columns. A block then
/// covers a patch, and uses whole cache lines of every operand.
std::optional<plan::Loop> in_strips(const plan::Loop& loop);

/// A loop that finds copies of some of its buffers side by side in a new one.
struct Pooled {
  struct Member {
    int buffer;
    ByteRange range;  ///< All that the loop touches of it.
    int64_t start;    ///< In the pool.
    bool is_written;
  };

  plan::Loop loop;
  std::vector<Member> members;
  int64_t bytes = 0;
};

/// OpenCL can reach a buffer only through a parameter of its own, and has few. This leaves `most`,
/// of which the pool is numbered after the job's own. Nothing, if there are no more than that.
std::optional<Pooled> pool_buffers(const Job& job, int most);

}  // namespace plait::gpu

/// The large arrays that a loop walks through from end to end.
///
/// A tile's kernels read one array after another and then compute, so left alone, memory would idle
/// during the arithmetic and the arithmetic during the reads. The executor therefore fetches the
/// next tile a few lines at a time, between kernels.
#pragma once

#include <cstdint>

#include "plan/loop.h"

namespace plait::cpu {

struct Streams {
  struct Stream {
    int access;
    int64_t itemsize;
    bool is_store;
  };

  /// One for each buffer: of several accesses, the one that runs ahead.
  SmallVector<Stream, 8> list;

  /// The loop moves so much that its results would leave the cache before anything read them. They
  /// are written straight to memory, which saves fetching the lines that they replace.
  bool bypasses_cache = false;

  explicit Streams(const plan::Loop& loop);

  bool is_written_past_cache(int access) const;
};

}  // namespace plait::cpu

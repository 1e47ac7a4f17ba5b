/// Main memory for arrays. Freed blocks wait in a bounded cache, because faulting fresh pages in
/// can cost more than the loop that fills them. Needs the engine lock.
#pragma once

#include <cstdint>

#include "device/buffer.h"

namespace plait {

/// Uninitialised memory, aligned to 64 bytes. Empties the cache before it raises MemoryError.
Ref<Buffer> allocate(int64_t bytes);

/// Zeros. Large blocks come straight from the system, so pages that are never touched cost nothing.
Ref<Buffer> allocate_zeroed(int64_t bytes);

struct MemoryUse {
  int64_t live = 0;    ///< Bytes in buffers that exist.
  int64_t cached = 0;  ///< Bytes freed, and kept for reuse.
  int64_t peak = 0;    ///< The most that `live` has been since `reset_peak_memory`.
};

MemoryUse memory_use();
void reset_peak_memory();

/// The most that the cache of blocks over 4 KiB holds. Smaller ones add 5 MiB at the very most.
int64_t cache_limit();

/// Returns every cached block to the system.
void empty_cache();

}  // namespace plait

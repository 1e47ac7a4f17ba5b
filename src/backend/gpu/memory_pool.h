/// A GPU's memory for arrays. Freed blocks wait in a bounded cache, because a driver takes far
/// longer to allocate than to launch, and may wait for the whole device when it frees.
///
/// A block remembers its last use, so that it can serve the same stream again while that use is
/// still queued. Needs the engine lock.
#pragma once

#include <cstdint>
#include <list>
#include <map>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/driver.h"
#include "backend/gpu/origin.h"

namespace plait::gpu {

class MemoryPool {
 public:
  MemoryPool(Device& device, Driver& driver);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// For use on `stream`, with no wait for any other. Null if the driver has no room.
  Ref<Buffer> allocate(int64_t bytes, const GpuStream& stream);

  /// Gives back the oldest blocks until `bytes` at most are cached. To wait for the work on them it
  /// releases the lock, and can be interrupted.
  void shrink_to(int64_t bytes);

  /// Gives back what is over the limit, as far as that takes no waiting.
  void shed_excess() noexcept;

  int64_t largest() const { return largest_; }
  Device::Memory memory() const { return {total_, used_, cached_}; }

 private:
  struct Block {
    Handle handle = nullptr;
    LastUse last_use;
    int64_t freed_at = 0;  ///< Counts the blocks that were freed before it.
  };
  using Blocks = std::list<Block>;

  struct SizeClass {
    Blocks cached;  ///< The oldest first.
    int64_t in_use = 0;
  };
  using Classes = std::map<int64_t, SizeClass>;  ///< By the capacity of their blocks.

  class PooledBuffer;

  Ref<Buffer> reuse(int64_t bytes, const GpuStream& stream);
  Ref<Buffer> allocate_fresh(int64_t bytes);
  void take_back(Classes::iterator size, Blocks& block, int64_t bytes) noexcept;
  Classes::iterator next_to_go();
  void free_oldest_of(Classes::iterator size) noexcept;

  Device& device_;
  Driver& driver_;
  Origin origin_;
  Dialect dialect_;
  int64_t total_;
  int64_t largest_;
  int64_t limit_;
  Classes classes_;
  int64_t used_ = 0;    ///< What the buffers asked for.
  int64_t cached_ = 0;  ///< The capacity of the cached blocks.
  int64_t held_ = 0;    ///< The capacity of all blocks.
  int64_t frees_ = 0;
};

}  // namespace plait::gpu

#include "backend/gpu/memory_pool.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "device/allocator.h"

namespace plait::gpu {
namespace {

// Sizes are rounded up to one of eight steps per doubling, so that near sizes share blocks. The
// step stops growing at a GPU's page, so that the largest arrays waste next to nothing.
constexpr int64_t steps_per_doubling = 8;
constexpr int64_t smallest_step = 512;
constexpr int64_t largest_step = int64_t{2} << 20;

/// A cached block may be larger than is needed by this fraction.
constexpr int64_t slack_divisor = 4;

/// So many of a size's newest blocks are tried, in search of one that no other stream is using.
constexpr int search_length = 16;

int64_t capacity_for(int64_t bytes) {
  const auto doubling = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)));
  const int64_t step = std::clamp(doubling / steps_per_doubling, smallest_step, largest_step);
  return std::max(step, (bytes + step - 1) / step * step);
}

/// A card's cache has room for the temporaries of a program that fills it. A device that lives in
/// main memory is held to the CPU's limit.
int64_t limit_for(const Traits& traits, int64_t total) {
  return traits.is_cpu ? std::min(total / 2, cache_limit()) : total / 2;
}

}  // namespace

class MemoryPool::PooledBuffer final : public DeviceBuffer {
 public:
  PooledBuffer(MemoryPool& pool, Classes::iterator size, Blocks& source, Blocks::iterator block,
               int64_t bytes)
      : DeviceBuffer(pool.device_, pool.dialect_, block->handle, bytes), pool_(pool), class_(size) {
    last_use() = std::move(block->last_use);
    block_.splice(block_.end(), source, block);
    ++size->second.in_use;
    pool.used_ += bytes;
  }

  bool is_reusable() const override { return true; }

 private:
  void destroy() noexcept override {
    block_.front().last_use = std::move(last_use());
    pool_.take_back(class_, block_, size());
    delete this;
  }

  MemoryPool& pool_;
  Classes::iterator class_;
  Blocks block_;  ///< One block, which can be handed on without allocating.
};

MemoryPool::MemoryPool(Device& device, Driver& driver)
    : device_(device),
      driver_(driver),
      dialect_(driver.traits().dialect),
      total_(driver.total_memory()),
      largest_(driver.largest_allocation()),
      limit_(limit_for(driver.traits(), total_)) {}

MemoryPool::~MemoryPool() {
  while (cached_ > 0) free_oldest_of(next_to_go());
}

Ref<Buffer> MemoryPool::allocate(int64_t bytes, const GpuStream& stream) {
  PLAIT_INVARIANT(bytes >= 0);
  if (bytes > largest_) return {};
  if (Ref<Buffer> buffer = reuse(bytes, stream)) return buffer;
  // Waiting here is what keeps memory flat when the host runs ahead with ever new sizes.
  shrink_to(limit_);
  return allocate_fresh(bytes);
}

Ref<Buffer> MemoryPool::reuse(int64_t bytes, const GpuStream& stream) {
  const int64_t least = std::min(capacity_for(bytes), largest_);
  const auto end = classes_.upper_bound(least + least / slack_divisor);
  for (auto size = classes_.lower_bound(least); size != end; ++size) {
    Blocks& cached = size->second.cached;
    auto block = cached.end();
    for (int tried = 0; tried < search_length && block != cached.begin(); ++tried) {
      const LastUse& use = (--block)->last_use;
      if (use.stream.lock().get() != &stream && !use.is_over()) continue;
      Ref<Buffer> buffer = make_ref<PooledBuffer>(*this, size, cached, block, bytes);
      cached_ -= size->first;
      return buffer;
    }
  }
  return {};
}

Ref<Buffer> MemoryPool::allocate_fresh(int64_t bytes) {
  const int64_t capacity = std::min(capacity_for(bytes), largest_);
  // Some drivers promise more than there is, and fail only when it is touched.
  if (held_ + capacity > total_) return {};
  Blocks fresh(1);
  try {
    fresh.front().handle = driver_.allocate(capacity);
  } catch (const MemoryError&) {
    return {};
  }
  held_ += capacity;
  const auto size = classes_.try_emplace(capacity).first;
  return make_ref<PooledBuffer>(*this, size, fresh, fresh.begin(), bytes);
}

void MemoryPool::take_back(Classes::iterator size, Blocks& block, int64_t bytes) noexcept {
  auto& [capacity, blocks] = *size;
  // One that can't stay goes first, so that it doesn't push out all the others.
  block.front().freed_at = capacity > limit_ ? 0 : ++frees_;
  blocks.cached.splice(blocks.cached.end(), block);
  --blocks.in_use;
  used_ -= bytes;
  cached_ += capacity;
  shed_excess();
}

MemoryPool::Classes::iterator MemoryPool::next_to_go() {
  return std::ranges::min_element(classes_, {}, [this](const Classes::value_type& size) {
    const Blocks& cached = size.second.cached;
    return cached.empty() ? frees_ + 1 : cached.front().freed_at;
  });
}

void MemoryPool::free_oldest_of(Classes::iterator size) noexcept {
  auto& [capacity, blocks] = *size;
  if (origin_.is_this_process()) driver_.free(blocks.cached.front().handle);
  blocks.cached.pop_front();
  cached_ -= capacity;
  held_ -= capacity;
  if (blocks.cached.empty() && blocks.in_use == 0) classes_.erase(size);
}

void MemoryPool::shed_excess() noexcept {
  while (cached_ > limit_) {
    const auto size = next_to_go();
    if (!size->second.cached.front().last_use.is_over()) return;
    free_oldest_of(size);
  }
}

void MemoryPool::shrink_to(int64_t bytes) {
  while (cached_ > bytes) {
    const auto size = next_to_go();
    const LastUse& use = size->second.cached.front().last_use;
    if (use.is_over()) {
      free_oldest_of(size);
    } else {
      use.synchronize();
    }
  }
}

}  // namespace plait::gpu

#include "device/allocator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/padding.h"
#include "base/pooled.h"
#include "device/system_block.h"

namespace plait {
namespace {

// No state in this file has a destructor, so buffers may be released at any point of exit.
constinit MemoryUse use;

/// A buffer from this allocator, which counts as live while it exists.
class OwnBuffer : public Buffer {
 public:
  bool is_reusable() const final { return true; }

 protected:
  OwnBuffer(std::byte* data, int64_t size) : Buffer(data, size) {
    use.live += size;
    use.peak = std::max(use.peak, use.live);
  }
  ~OwnBuffer() override { use.live -= size(); }
};

/// Lives in the cache line before its data. Freed ones wait on a short stack for each length.
class SmallBuffer final : public OwnBuffer {
 public:
  static constexpr int64_t max_size = 4096;

  static Buffer* make(int64_t bytes) {
    const int64_t lines = lines_for(bytes);
    Stack& stack = stacks_[lines];
    if (stack.count == 0) [[unlikely]] {
      const int64_t capacity = address_sanitizer ? bytes : lines * cache_line;
      return new (::operator new(cache_line + capacity, alignment)) SmallBuffer(bytes);
    }
    use.cached -= lines * cache_line;
    return new (stack.blocks[--stack.count]) SmallBuffer(bytes);
  }

  static void empty_stacks() {
    for (int64_t lines = 0; lines < std::ssize(stacks_); ++lines) {
      for (Stack& stack = stacks_[lines]; stack.count > 0; use.cached -= lines * cache_line) {
        ::operator delete(stack.blocks[--stack.count], alignment);
      }
    }
  }

 private:
  struct Stack {
    size_t count;
    std::array<void*, 31> blocks;
  };

  static constexpr std::align_val_t alignment{cache_line};
  static int64_t lines_for(int64_t bytes) { return divide_up(bytes, cache_line); }

  explicit SmallBuffer(int64_t bytes)
      : OwnBuffer(reinterpret_cast<std::byte*>(this) + cache_line, bytes) {}

  void destroy() noexcept override {
    const int64_t lines = lines_for(size());
    Stack& stack = stacks_[lines];
    void* block = this;
    this->~SmallBuffer();
    // Recycling would hide a use after free from the sanitizer.
    if (address_sanitizer || stack.count == stack.blocks.size()) [[unlikely]] {
      return ::operator delete(block, alignment);
    }
    stack.blocks[stack.count++] = block;
    use.cached += lines * cache_line;
  }

  static inline std::array<Stack, max_size / cache_line + 1> stacks_;
};

static_assert(sizeof(SmallBuffer) <= cache_line);

/// Larger sizes are rounded up to one of eight steps per doubling, so that near sizes share blocks.
struct SizeClass {
  static constexpr int steps = 8;
  static constexpr int count = 64 * steps;

  explicit SizeClass(int64_t bytes) {
    const auto last = static_cast<uint64_t>(bytes - 1);
    const auto shift = static_cast<int>(std::bit_width(last / steps)) - 1;
    index = shift * steps + static_cast<int>(last >> shift) % steps;
    capacity = static_cast<int64_t>((last >> shift) + 1) << shift;
  }

  int index;
  int64_t capacity;
};

struct Block : SystemBlock {
  using SystemBlock::SystemBlock;

  struct Links {
    Block* newer = nullptr;
    Block* older = nullptr;
  };
  Links among_all;
  Links in_class;
};

/// Blocks in the order that they were freed. It is intrusive, so that freeing never allocates.
template <Block::Links Block::* links>
struct BlockList {
  Block* newest = nullptr;
  Block* oldest = nullptr;

  void add(Block* block) {
    block->*links = {.older = newest};
    (newest != nullptr ? (newest->*links).newer : oldest) = block;
    newest = block;
  }

  void remove(Block* block) {
    const auto [newer, older] = block->*links;
    (newer != nullptr ? (newer->*links).older : newest) = older;
    (older != nullptr ? (older->*links).newer : oldest) = newer;
  }
};

class BlockCache {
 public:
  /// The block of this class that was freed last, and so is warmest. Null if there is none.
  std::unique_ptr<Block> take(SizeClass size) {
    Block* block = classes_[size.index].newest;
    return block != nullptr ? remove(block) : nullptr;
  }

  /// As `take`, but a large block may be up to half as large again, to spare its page faults.
  std::unique_ptr<Block> take_roomy(SizeClass size) {
    const int spare = size.capacity >= SystemBlock::huge_page ? SizeClass::steps / 2 : 0;
    for (int index = size.index; index <= size.index + spare; ++index) {
      if (Block* block = classes_[index].newest) return remove(block);
    }
    return nullptr;
  }

  std::unique_ptr<Block> make(SizeClass size) {
    // Finding the limit reads files, which `put` must not.
    limit_ = cache_limit();
    return std::make_unique<Block>(size.capacity);
  }

  void put(std::unique_ptr<Block> block) noexcept {
    const int64_t capacity = block->capacity();
    if (capacity > limit_) return;
    shrink_to(limit_ - capacity);
    block->limit_access(0);
    bytes_ += capacity;
    classes_[SizeClass(capacity).index].add(block.get());
    all_.add(block.release());
  }

  void shrink_to(int64_t bytes) {
    while (bytes_ > bytes) remove(all_.oldest);
  }

  int64_t bytes() const { return bytes_; }

 private:
  std::unique_ptr<Block> remove(Block* block) {
    bytes_ -= block->capacity();
    classes_[SizeClass(block->capacity()).index].remove(block);
    all_.remove(block);
    return std::unique_ptr<Block>(block);
  }

  BlockList<&Block::among_all> all_;
  std::array<BlockList<&Block::in_class>, SizeClass::count> classes_;
  int64_t bytes_ = 0;
  int64_t limit_ = 0;
};

constinit BlockCache cache;

class BlockBuffer final : public OwnBuffer, public Pooled<BlockBuffer> {
 public:
  BlockBuffer(std::unique_ptr<Block> block, int64_t bytes)
      : OwnBuffer(block->data(), bytes), block_(std::move(block)) {
    block_->limit_access(bytes);
  }

 private:
  void destroy() noexcept override {
    cache.put(std::move(block_));
    delete this;
  }

  std::unique_ptr<Block> block_;
};

Buffer* make_buffer(int64_t bytes) {
  if (bytes <= SmallBuffer::max_size) return SmallBuffer::make(bytes);
  const SizeClass size(bytes);
  std::unique_ptr<Block> block = cache.take_roomy(size);
  return new BlockBuffer(block ? std::move(block) : cache.make(size), bytes);
}

Buffer* make_zeroed_buffer(int64_t bytes) {
  // Up to this size, clearing a used block is quicker than having the system supply pages again.
  constexpr int64_t max_cleared = int64_t{16} << 20;
  if (bytes >= SystemBlock::huge_page) {
    const SizeClass size(bytes);
    std::unique_ptr<Block> used = cache.take(size);
    if (!used || bytes > max_cleared) {
      // The used block goes even so, or a loop that makes zeros would fill the cache with them.
      used.reset();
      return new BlockBuffer(cache.make(size), bytes);
    }
    cache.put(std::move(used));
  }
  Buffer* buffer = make_buffer(bytes);
  std::memset(buffer->data(), 0, bytes);
  return buffer;
}

[[noreturn]] void fail_to_allocate(int64_t bytes) {
  throw MemoryError("unable to allocate ", describe_bytes(static_cast<double>(bytes)));
}

template <Buffer* make(int64_t)>
Ref<Buffer> allocate_with(int64_t bytes) {
  // No machine has this much, and below it rounding up can't overflow.
  constexpr int64_t max_bytes = int64_t{1} << 60;
  PLAIT_INVARIANT(bytes >= 0);
  if (bytes > max_bytes) fail_to_allocate(bytes);
  while (true) {
    try {
      return Ref(make(bytes));
    } catch (const std::bad_alloc&) {
      if (memory_use().cached == 0) fail_to_allocate(bytes);
      empty_cache();
    }
  }
}

}  // namespace

Ref<Buffer> allocate(int64_t bytes) { return allocate_with<make_buffer>(bytes); }
Ref<Buffer> allocate_zeroed(int64_t bytes) { return allocate_with<make_zeroed_buffer>(bytes); }

MemoryUse memory_use() { return {use.live, use.cached + cache.bytes(), use.peak}; }
void reset_peak_memory() { use.peak = use.live; }

int64_t cache_limit() {
  // Room for a loop's temporaries, yet little enough that no other program will miss it.
  static const int64_t limit = std::min(usable_memory() / 16, int64_t{512} << 20);
  return limit;
}

void empty_cache() {
  SmallBuffer::empty_stacks();
  cache.shrink_to(0);
}

}  // namespace plait

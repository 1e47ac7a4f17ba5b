/// Preloaded into a process, this makes one chosen `new` throw.
#include <atomic>
#include <cstdlib>
#include <new>

extern "C" {
/// How many succeed before one fails. It is negative once that has happened.
std::atomic<long> allocations_left = -1;
}

void* operator new(std::size_t size) {
  if (allocations_left >= 0 && allocations_left-- == 0) throw std::bad_alloc();
  void* const block = std::malloc(size > 0 ? size : 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

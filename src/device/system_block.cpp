#include "device/system_block.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/cgroup.h"
#include "base/padding.h"
#include "base/pooled.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's names.
extern "C" void __asan_poison_memory_region(const volatile void* start, size_t bytes);
extern "C" void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);
// NOLINTEND(bugprone-reserved-identifier)

namespace plait {
namespace {

/// Addresses this far apart compete for one set of the L1 cache, and a load is taken to depend on
/// a store to the other.
constexpr int64_t alias_period = 4096;

/// Blocks that begin on pages of their own would all alias, so each starts further in than the
/// last.
int64_t next_stagger(int64_t capacity) {
  constexpr int64_t least_capacity = 16 * alias_period;  // Below this it wastes too much.
  constexpr int64_t step = 5 * cache_line;               // Odd, so that it visits every line.
  static int64_t stagger = 0;
  if (capacity < least_capacity) return 0;
  return stagger = (stagger + step) % alias_period;
}

int64_t whole_pages(int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  return round_up(bytes, page);
}

/// Maps more than is needed and trims it, since a huge page must be aligned to its size.
std::byte* map_aligned(int64_t bytes) {
  constexpr int64_t slack = SystemBlock::huge_page;
  void* mapping =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto lead = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(mapping) % slack);
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + bytes, slack - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

}  // namespace

SystemBlock::SystemBlock(int64_t capacity)
    : capacity_(capacity),
      stagger_(next_stagger(capacity)),
      start_(is_mapped()
                 ? map_aligned(whole_pages(stagger_ + capacity))
                 : static_cast<std::byte*>(std::aligned_alloc(cache_line, stagger_ + capacity))) {
  if (start_ == nullptr) throw std::bad_alloc();
}

SystemBlock::~SystemBlock() {
  limit_access(capacity_);
  if (is_mapped()) {
    munmap(start_, whole_pages(stagger_ + capacity_));
  } else {
    std::free(start_);
  }
}

void SystemBlock::limit_access([[maybe_unused]] int64_t bytes) const {
  if constexpr (address_sanitizer) {
    __asan_unpoison_memory_region(data(), bytes);
    __asan_poison_memory_region(data() + bytes, capacity_ - bytes);
  }
}

int64_t usable_memory() {
  const auto physical = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<int64_t>(std::min(physical, cgroup_memory_limit().value_or(physical)));
}

}  // namespace plait

#include "device/allocator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <random>
#include <set>
#include <vector>

#include "base/error.h"
#include "base/pooled.h"

namespace plait {
namespace {

constexpr int64_t kib = 1 << 10;
constexpr int64_t mib = 1 << 20;
constexpr std::array<int64_t, 12> sizes{
    0, 1, 64, 65, 4096, 4097, 8192, 64 * kib, 2 * mib - 1, 2 * mib, 2 * mib + 1, 17 * mib};

uintptr_t address(const Ref<Buffer>& buffer) { return reinterpret_cast<uintptr_t>(buffer->data()); }

bool is_all(const Ref<Buffer>& buffer, int byte) {
  return std::count(buffer->data(), buffer->data() + buffer->size(), std::byte(byte)) ==
         buffer->size();
}

Ref<Buffer> filled(int64_t bytes, int byte) {
  Ref<Buffer> buffer = allocate(bytes);
  std::memset(buffer->data(), byte, bytes);
  return buffer;
}

TEST(Allocator, BuffersAreAlignedAndHaveTheSizeAskedFor) {
  for (const int64_t size : sizes) {
    const Ref<Buffer> buffer = filled(size, 7);
    EXPECT_EQ(buffer->size(), size);
    EXPECT_EQ(address(buffer) % 64, 0U);
    EXPECT_TRUE(buffer->is_reusable());
  }
}

TEST(Allocator, LiveBuffersNeverOverlap) {
  std::mt19937 random(1);
  std::array<Ref<Buffer>, 40> buffers;
  for (int step = 0; step < 3000; ++step) {
    const auto slot = static_cast<int>(random() % buffers.size());
    if (buffers[slot]) {
      ASSERT_TRUE(is_all(buffers[slot], slot));
    }
    buffers[slot] = filled(static_cast<int64_t>(random() % (2U << random() % 17)), slot);
  }
}

TEST(Allocator, ZerosAreZeroInUsedMemoryToo) {
  for (const int64_t size : sizes) {
    filled(size, 0xff);
    EXPECT_TRUE(is_all(allocate_zeroed(size), 0)) << size;
  }
}

TEST(Allocator, ALoopThatMakesZerosDoesNotFillTheCache) {
  empty_cache();
  for (int step = 0; step < 5; ++step) allocate_zeroed(32 * mib);
  EXPECT_LE(memory_use().cached, 32 * mib);
}

TEST(Allocator, TheBlockFreedLastIsReusedFirst) {
  for (const int64_t size : {int64_t{128}, 64 * kib, 4 * mib}) {
    if (address_sanitizer && size == 128) continue;
    Ref<Buffer> first = allocate(size);
    Ref<Buffer> second = allocate(size);
    const uintptr_t warm = address(first);
    second = {};
    first = {};
    EXPECT_EQ(address(allocate(size - 8)), warm);
  }
}

TEST(Allocator, ALargeBlockServesASomewhatSmallerRequest) {
  empty_cache();
  const uintptr_t warm = address(allocate(16 * mib));
  EXPECT_NE(address(allocate(8 * mib)), warm);
  EXPECT_EQ(address(allocate(12 * mib)), warm);
}

TEST(Allocator, LargeBlocksStartAtDifferentPlacesInAPage) {
  std::vector<Ref<Buffer>> buffers;
  std::set<uintptr_t> offsets;
  empty_cache();
  for (int i = 0; i < 8; ++i)
    offsets.insert(address(buffers.emplace_back(allocate(2 * mib))) % 4096);
  EXPECT_EQ(offsets.size(), buffers.size());
}

TEST(Allocator, TheCacheIsBoundedAndDropsTheOldest) {
  // The sanitizer would spend long on marking this much memory.
  if (address_sanitizer) GTEST_SKIP();
  empty_cache();
  const int64_t limit = cache_limit();
  allocate(limit + 1);
  EXPECT_EQ(memory_use().cached, 0);

  allocate(limit / 2);
  const uintptr_t kept = address(allocate(limit / 4));
  allocate(limit / 3);
  EXPECT_LT(memory_use().cached, limit * 3 / 4);
  EXPECT_GE(memory_use().cached, limit / 4 + limit / 3);
  EXPECT_EQ(address(allocate(limit / 4)), kept);
}

TEST(Allocator, CountsLiveCachedAndPeakBytes) {
  empty_cache();
  reset_peak_memory();
  const int64_t before = memory_use().live;
  {
    const Ref<Buffer> small = allocate(100);
    const Ref<Buffer> large = allocate(mib);
    EXPECT_EQ(memory_use().live, before + mib + 100);
  }
  EXPECT_EQ(memory_use().live, before);
  EXPECT_EQ(memory_use().peak, before + mib + 100);
  EXPECT_GE(memory_use().cached, mib);
  empty_cache();
  EXPECT_EQ(memory_use().cached, 0);
}

TEST(Allocator, TooMuchIsAMemoryErrorThatEmptiesTheCache) {
  allocate(mib);
  const int64_t live = memory_use().live;
  EXPECT_THROW(allocate(int64_t{1} << 58), MemoryError);
  EXPECT_THROW(allocate_zeroed(std::numeric_limits<int64_t>::max()), MemoryError);
  EXPECT_EQ(memory_use().cached, 0);
  EXPECT_EQ(memory_use().live, live);
}

}  // namespace
}  // namespace plait

#include "base/overlap.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace plait {
namespace {

constexpr int64_t item_bytes = 4;
const Layout parent = c_layout({5, 6, 7}, item_bytes);
const int64_t parent_bytes = parent.size() * item_bytes;

Layout random_slice(std::mt19937& random) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  Layout slice;
  for (int axis = 0; axis < parent.ndim(); ++axis) {
    const int64_t first = below(parent.shape[axis]);
    const int64_t step = (1 + below(3)) * (below(2) == 0 ? 1 : -1);
    const int64_t room = step > 0 ? (parent.shape[axis] - 1 - first) / step : first / -step;
    slice.offset += first * parent.strides[axis];
    slice.add_axis(1 + below(room + 1), step * parent.strides[axis]);
  }
  return slice;
}

/// Adds 1 to each byte that the layout touches, by visiting every element.
void count_bytes(const Layout& layout, int64_t size, std::vector<int>& counts) {
  for (int64_t flat = 0; flat < layout.size(); ++flat) {
    int64_t offset = layout.offset;
    int64_t rest = flat;
    for (int axis = 0; axis < layout.ndim(); rest /= layout.shape[axis++]) {
      offset += rest % layout.shape[axis] * layout.strides[axis];
    }
    for (int64_t byte = 0; byte < size; ++byte) ++counts.at(offset + byte);
  }
}

TEST(Overlap, IsNeverMissedAndSeldomImagined) {
  std::mt19937 random(1);
  int imagined = 0;
  for (int round = 0; round < 2000; ++round) {
    const Layout a = random_slice(random);
    const Layout b = random_slice(random);
    std::vector<int> counts(parent_bytes);
    count_bytes(a, item_bytes, counts);
    count_bytes(b, item_bytes, counts);
    const bool overlaps = std::ranges::count(counts, 2) > 0;
    const bool reported = may_overlap({nullptr, a, item_bytes}, {nullptr, b, item_bytes});
    ASSERT_TRUE(reported || !overlaps) << "round " << round;
    imagined += reported && !overlaps ? 1 : 0;
  }
  EXPECT_LT(imagined, 10);
}

TEST(Overlap, InterleavedViewsOfAHugeArrayAreApart) {
  const Layout even{{int64_t{1} << 40}, {16}, 0};
  const Layout odd{{int64_t{1} << 40}, {16}, 8};
  EXPECT_FALSE(may_overlap({nullptr, even, 8}, {nullptr, odd, 8}));
  EXPECT_TRUE(may_overlap({nullptr, even, 16}, {nullptr, odd, 8}));
}

TEST(Overlap, AViewAndItsGapsTouchEveryByteOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    const Layout view = random_slice(random);
    const auto gaps = gaps_around(view, item_bytes, parent_bytes);
    std::vector<int> counts(parent_bytes);
    count_bytes(view, item_bytes, counts);
    for (const Layout& gap : gaps.value_or(std::vector<Layout>())) count_bytes(gap, 1, counts);
    ASSERT_EQ(std::ranges::count(counts, 1), parent_bytes) << "round " << round;
  }
}

}  // namespace
}  // namespace plait

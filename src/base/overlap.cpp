#include "base/overlap.h"

#include <algorithm>
#include <cstdlib>

namespace plait {
namespace {

/// Asks whether a sum of terms `step * count`, with each count between 0 and its limit, can equal a
/// target. That is NP-complete, but with nested strides only a count or two per term can work.
class BoundedSum {
 public:
  void add(int64_t step, int64_t limit) {
    if (step == 0 || limit == 0) return;
    reach_ += step * limit;
    int at = 0;
    while (at < terms_.size() && terms_[at].step > step) ++at;
    if (at == terms_.size() || terms_[at].step != step) terms_.insert(at, {step, 0});
    terms_[at].limit += limit;
  }

  bool may_equal(int64_t target) { return search(0, target, reach_); }

 private:
  struct Term {
    int64_t step;
    int64_t limit;
  };

  // NOLINTNEXTLINE(misc-no-recursion): one level per axis
  bool search(int first, int64_t target, int64_t reach) {
    if (first == terms_.size()) return target == 0;
    const auto [step, limit] = terms_[first];
    const int64_t rest = reach - step * limit;
    for (int64_t count = std::min(limit, target / step);
         count >= 0 && target - count * step <= rest; --count) {
      if (--budget_ < 0 || search(first + 1, target - count * step, rest)) return true;
    }
    return false;
  }

  SmallVector<Term, 8> terms_;  // By falling step.
  int64_t reach_ = 0;
  int budget_ = 64;
};

int64_t address(const std::byte* base) { return reinterpret_cast<intptr_t>(base); }

}  // namespace

bool may_overlap(const Region& a, const Region& b) {
  const ByteRange first = byte_range(a.layout, a.itemsize);
  const ByteRange second = byte_range(b.layout, b.itemsize);
  const int64_t distance = address(b.base) + second.end - 1 - (address(a.base) + first.begin);
  if (first.size() == 0 || second.size() == 0) return false;
  if (distance < 0 || distance > first.size() + second.size() - 2) return false;

  // They meet if steps up from a's first byte and down from b's last can cover the distance.
  BoundedSum steps;
  for (const Region* region : {&a, &b}) {
    steps.add(1, region->itemsize - 1);
    for (int axis = 0; axis < region->layout.ndim(); ++axis) {
      steps.add(std::abs(region->layout.strides[axis]), region->layout.shape[axis] - 1);
    }
  }
  return steps.may_equal(distance);
}

bool may_overlap_itself(const Region& region) {
  const Layout& layout = region.layout;
  int64_t inner_span = byte_range(layout, region.itemsize).size();
  for (const int64_t axis : stride_order(layout)) {
    if (layout.shape[axis] <= 1) continue;
    const int64_t stride = std::abs(layout.strides[axis]);
    inner_span -= (layout.shape[axis] - 1) * stride;
    if (inner_span > stride) return true;
  }
  return false;
}

bool in_step(const Region& a, const Region& b) {
  Layout moved = b.layout;
  moved.offset += address(b.base) - address(a.base);
  return a.itemsize == b.itemsize && same_places(a.layout, moved);
}

std::optional<std::vector<Layout>> gaps_around(const Layout& layout, int64_t itemsize,
                                               int64_t block_size) {
  const ByteRange range = byte_range(layout, itemsize);
  std::vector<Layout> gaps;
  const auto add_gap = [&](Layout repeats, int64_t begin, int64_t length) {
    if (length == 0) return;
    repeats.offset = begin;
    repeats.add_axis(length, 1);
    gaps.push_back(std::move(repeats));
  };
  add_gap({}, 0, range.begin);
  add_gap({}, range.end, block_size - range.end);

  Layout outer;
  int64_t inner_span = range.size();
  for (const int64_t axis : stride_order(layout)) {
    const int64_t extent = layout.shape[axis];
    const int64_t stride = std::abs(layout.strides[axis]);
    if (extent == 1) continue;
    inner_span -= (extent - 1) * stride;
    if (inner_span > stride) return std::nullopt;
    outer.add_axis(extent - 1, stride);
    add_gap(outer, range.begin + inner_span, stride - inner_span);
    outer.shape.back() = extent;
  }
  return gaps;
}

}  // namespace plait

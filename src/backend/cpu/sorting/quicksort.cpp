#include "backend/cpu/sorting/quicksort.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include "backend/cpu/lines.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "base/host.h"

namespace plait::cpu {
namespace {

/// Among fewer keys, a better pivot saves less than a larger sample costs.
constexpr int64_t worth_sampling = 4096;
constexpr int64_t sample_size = 31;

/// Ranges are unequal, so each thread needs several for all to finish close together.
constexpr int64_t ranges_per_worker = 8;

template <class Key>
Key median(Key a, Key b, Key c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

}  // namespace

/// Keys that are known to lie from `low` to `high`. Each split narrows those bounds, which is how
/// a run of equal keys comes to be left alone.
template <class Key>
struct Quicksort<Key>::Range {
  std::span<Key> keys;
  Key low = std::numeric_limits<Key>::min();
  Key high = std::numeric_limits<Key>::max();

  /// After this many more splits, pivots halve the bounds. So no input takes quadratic time.
  int patience = 2 * static_cast<int>(std::bit_width(keys.size()));

  int64_t size() const { return std::ssize(keys); }
  bool is_uniform(Key ignored = 0) const { return keys.size() < 2 || (low | ignored) >= high; }
};

template <class Key>
struct Quicksort<Key>::Halves {
  Range lesser, greater;
};

template <class Key>
Quicksort<Key>::Quicksort(int workers)
    : steps_(std::get<SortingSteps<Key>>(opaque_steps().sorting)), workers_(workers) {}

template <class Key>
Key Quicksort<Key>::choose_pivot(const Range& range) const {
  if (range.patience <= 0) return std::midpoint(range.high, range.low);
  if (range.size() < worth_sampling) {
    const int64_t step = range.size() / 9;
    const auto of_three = [&](int64_t first) {
      const Key* keys = &range.keys[first * step + step / 2];
      return median(keys[0], keys[3 * step], keys[6 * step]);
    };
    return median(of_three(0), of_three(1), of_three(2));
  }
  const int64_t step = range.size() / sample_size;
  std::array<Key, sample_size> sample;
  for (int64_t i = 0; i < sample_size; ++i) sample[i] = range.keys[i * step + step / 2];
  steps_.sort_short(sample.data(), sample_size);
  return sample[sample_size / 2];
}

template <class Key>
auto Quicksort<Key>::split(const Range& range, Key ignored) const -> Halves {
  const Key pivot = std::max<Key>(choose_pivot(range) & ~ignored, (range.low | ignored) + 1);
  const int64_t lesser = steps_.partition(range.keys.data(), range.size(), pivot);
  return {{range.keys.first(lesser), range.low, pivot - 1, range.patience - 1},
          {range.keys.subspan(lesser), pivot, range.high, range.patience - 1}};
}

template <class Key>
void Quicksort<Key>::sort_alone(Range range) const {
  while (!range.is_uniform()) {
    if (range.size() <= steps_.short_length) {
      return steps_.sort_short(range.keys.data(), range.size());
    }
    const Halves halves = split(range, 0);
    sort_alone(halves.lesser);
    range = halves.greater;
  }
}

/// In each round the threads split the long ranges, and sort the others.
template <class Key>
void Quicksort<Key>::sort_together(const Range& whole) const {
  const int64_t longest =
      std::clamp(whole.size() / (workers_ * ranges_per_worker), shortest_task, longest_task);
  std::vector<Range> ranges{whole};
  while (!ranges.empty()) {
    std::vector<Range> parts(2 * ranges.size());
    for_each_task(std::ssize(ranges), workers_, [&](int64_t index) {
      if (ranges[index].size() <= longest) return sort_alone(ranges[index]);
      const Halves halves = split(ranges[index], 0);
      parts[2 * index] = halves.lesser;
      parts[2 * index + 1] = halves.greater;
    });
    std::erase_if(parts, [](const Range& part) { return part.is_uniform(); });
    ranges = std::move(parts);
  }
}

template <class Key>
bool Quicksort<Key>::is_sorted(std::span<const Key> keys) const {
  if (std::ssize(keys) <= piece_length) return std::ranges::is_sorted(keys);
  std::atomic<bool> ascends = true;
  for_each_piece(std::ssize(keys) - 1, workers_, [&](int64_t first, int64_t count) {
    if (ascends && !std::ranges::is_sorted(keys.subspan(first, count + 1))) ascends = false;
  });
  return ascends;
}

template <class Key>
void Quicksort<Key>::sort(std::span<Key> keys) const {
  const int64_t count = std::ssize(keys);
  if (count <= steps_.short_length) return steps_.sort_short(keys.data(), count);
  if (is_sorted(keys)) return;
  if (std::ranges::is_sorted(keys, std::greater())) return void(std::ranges::reverse(keys));
  count <= shortest_task ? sort_alone({keys}) : sort_together({keys});
}

template <class Key>
void Quicksort<Key>::select_in(const Range& range, const Key* origin,
                               std::span<const int64_t> ranks, Key ignored) const {
  if (ranks.empty() || range.is_uniform(ignored)) return;
  if (range.size() <= steps_.short_length) {
    return steps_.sort_short(range.keys.data(), range.size());
  }
  if (range.size() > longest_task) poll_interrupt();
  const Halves halves = split(range, ignored);
  const auto middle = std::ranges::lower_bound(ranks, halves.greater.keys.data() - origin);
  select_in(halves.lesser, origin, {ranks.begin(), middle}, ignored);
  select_in(halves.greater, origin, {middle, ranks.end()}, ignored);
}

template <class Key>
void Quicksort<Key>::select(std::span<Key> keys, std::span<const int64_t> ranks,
                            Key ignored) const {
  select_in({keys}, keys.data(), ranks, ignored);
}

template class Quicksort<int32_t>;
template class Quicksort<int64_t>;

}  // namespace plait::cpu

#include "backend/cpu/sorting/few_values.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "backend/cpu/lines.h"

namespace plait::cpu {
namespace {

/// So many that a byte can label each, and that the places being written stay in cache.
constexpr int most_values = 256;

/// A table this sparse has few collisions, each of which is a branch that is hard to predict.
constexpr int slot_bits = 12;

/// 2^64 over the golden ratio, which spreads evenly spaced keys best.
constexpr uint64_t scatterer = 0x9e3779b97f4a7c15;

/// With fewer keys, setting up takes longer than a quicksort.
constexpr int64_t fewest_keys = 4096;

/// The distinct keys of one piece of a line.
class Census {
 public:
  /// Returns false if there are too many.
  bool take(std::span<const int64_t> keys) {
    std::array<int16_t, 1 << slot_bits> slots;
    slots.fill(-1);
    labels_ = std::make_unique_for_overwrite<uint8_t[]>(keys.size());
    uint8_t* next = labels_.get();
    for (const int64_t key : keys) {
      uint64_t slot = static_cast<uint64_t>(key) * scatterer >> (64 - slot_bits);
      while (slots[slot] >= 0 && values_[slots[slot]] != key) slot = (slot + 1) % slots.size();
      if (slots[slot] < 0) {
        if (size_ == most_values) return false;
        values_[size_] = key;
        slots[slot] = size_++;
      }
      const auto label = static_cast<uint8_t>(slots[slot]);
      ++tallies_[label];
      *next++ = label;
    }
    return true;
  }

  /// Each distinct key, and how often it occurs. That must be changed to where it first goes.
  void list(std::vector<std::pair<int64_t, int64_t*>>& tallies) {
    for (int label = 0; label < size_; ++label) {
      tallies.emplace_back(values_[label], &tallies_[label]);
    }
  }

  void deal(int64_t* order, int64_t first, int64_t count) {
    const uint8_t* const labels = labels_.get();
    for (int64_t i = 0; i < count; ++i) order[tallies_[labels[i]]++] = first + i;
  }

 private:
  int16_t size_ = 0;
  std::array<int64_t, most_values> values_;
  std::array<int64_t, most_values> tallies_{};
  std::unique_ptr<uint8_t[]> labels_;  ///< For each key, its place in `values_`.
};

}  // namespace

bool argsort_few_values(std::span<int64_t> keys, int workers) {
  const int64_t length = std::ssize(keys);
  if (length < fewest_keys) return false;
  std::vector<std::unique_ptr<Census>> pieces(piece_count(length));
  std::atomic<bool> are_few = true;
  for_each_piece(length, workers, [&](int64_t first, int64_t count) {
    if (!are_few) return;
    auto& census = pieces[first / piece_length] = std::make_unique<Census>();
    if (!census->take(keys.subspan(first, count))) are_few = false;
  });
  if (!are_few) return false;

  std::vector<std::pair<int64_t, int64_t*>> tallies;
  for (const auto& census : pieces) census->list(tallies);
  std::stable_sort(tallies.begin(), tallies.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  int64_t place = 0;
  for (const auto& [key, tally] : tallies) {
    const int64_t count = std::exchange(*tally, place);
    place += count;
  }
  for_each_piece(length, workers, [&](int64_t first, int64_t count) {
    pieces[first / piece_length]->deal(keys.data(), first, count);
  });
  return true;
}

}  // namespace plait::cpu

/// Sorts and selects among packed integer keys, in place, by a vectorised quicksort.
#pragma once

#include <cstdint>
#include <span>

#include "backend/cpu/steps/sorting.h"

namespace plait::cpu {

/// `Key` is int32_t or int64_t. Long work polls for interrupts.
template <class Key>
class Quicksort {
 public:
  /// It will use at most `workers` threads, whose number never changes a result.
  explicit Quicksort(int workers);

  const SortingSteps<Key>& steps() const { return steps_; }

  bool is_sorted(std::span<const Key> keys) const;
  void sort(std::span<Key> keys) const;

  /// Gives each of the ascending `ranks` the key that a sort would, with none greater before it and
  /// none less after it. The low bits that are set in `ignored` need not count in that order, and
  /// keys that differ from a rank's only in those end up next to it.
  void select(std::span<Key> keys, std::span<const int64_t> ranks, Key ignored = 0) const;

 private:
  struct Range;
  struct Halves;

  Key choose_pivot(const Range& range) const;
  Halves split(const Range& range, Key ignored) const;
  void sort_alone(Range range) const;
  void sort_together(const Range& whole) const;
  void select_in(const Range& range, const Key* origin, std::span<const int64_t> ranks,
                 Key ignored) const;

  SortingSteps<Key> steps_;
  int workers_;
};

}  // namespace plait::cpu

/// Visits the true elements of a packed mask, in two passes: one to count them, and one to list
/// them or to move the elements that they select.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/dtype.h"

namespace plait::cpu {

class TrueElements {
 public:
  /// Counts them. The mask must not change while this lives.
  explicit TrueElements(std::span<const std::byte> mask);

  int64_t count() const { return before_.back(); }

  /// Writes `count()` positions, in ascending order.
  void list(int64_t* positions) const;

  // `all` has an element for each of the mask's, and `selected` has `count()`. Both are packed.

  /// `selected = all[mask]`
  void take(DType dtype, std::byte* selected, const std::byte* all) const;

  /// `all[mask] = selected`
  void place(DType dtype, std::byte* all, const std::byte* selected) const;

 private:
  std::span<const std::byte> block(int64_t index) const;

  template <class Visit>
  void for_each_run(Visit visit) const;

  std::span<const std::byte> mask_;
  std::vector<int64_t> before_;  ///< How many lie before each block, and before the end.
};

}  // namespace plait::cpu

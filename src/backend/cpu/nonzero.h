/// Finds the true elements of a packed mask, in two passes: one to count them, and one to list
/// them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace plait::cpu {

class TrueElements {
 public:
  /// Counts them. The mask must not change while this lives.
  explicit TrueElements(std::span<const std::byte> mask);

  int64_t count() const { return before_.back(); }

  /// Writes `count()` positions, in ascending order.
  void list(int64_t* positions) const;

 private:
  std::span<const std::byte> block(int64_t index) const;

  std::span<const std::byte> mask_;
  std::vector<int64_t> before_;  ///< How many lie before each block, and before the end.
};

}  // namespace plait::cpu

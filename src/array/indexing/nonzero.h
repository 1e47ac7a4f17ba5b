/// The positions of the elements that are not zero. Their number depends on the data, so the
/// elements are read at once, which `vmap` and `jit` refuse.
#pragma once

#include <string_view>
#include <vector>

#include "array/array.h"
#include "backend/cpu/nonzero.h"

namespace plait {

/// What an error calls the reading of a mask that is an index.
inline constexpr std::string_view mask_call = "indexing with a mask";

/// The elements of an array that are not zero, in C order, whatever is written to it later.
class CountedMask {
 public:
  /// An error names `call`.
  CountedMask(const Array& array, std::string_view call);

  const cpu::TrueElements& elements() const { return elements_; }

 private:
  Value mask_;
  cpu::TrueElements elements_;
};

/// Positions in the flattened array. An error names `call`.
Array flatnonzero(const Array& array, std::string_view call = "flatnonzero");

/// One array of positions for each axis.
std::vector<Array> nonzero(const Array& array, std::string_view call = "nonzero");

}  // namespace plait

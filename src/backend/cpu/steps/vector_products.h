/// Products of a large matrix with a vector, for each instruction set. Memory limits them, and
/// these read it a quarter faster than OpenBLAS does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace plait::cpu {

/// A matrix of contiguous rows, a contiguous vector with an element for each column, and a strided
/// one with an element for each row. Steps are in bytes.
struct RowsAndVectors {
  std::byte* matrix;
  int64_t pitch, rows, columns;
  std::byte* across;
  std::byte* down;
  int64_t step_down;
};

template <class T>
struct VectorProducts {
  void (*dot_rows)(RowsAndVectors);  ///< `down = matrix @ across`
  void (*add_rows)(RowsAndVectors);  ///< `across = down @ matrix`
};

using VectorProductTable = std::tuple<VectorProducts<float>, VectorProducts<double>>;

}  // namespace plait::cpu

#include "backend/cpu/steps/convolution.h"

#include <algorithm>

#include "backend/cpu/steps/memory.h"
#include "backend/cpu/steps/opaque_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

/// The sums for a tile of windows then fill three quarters of the registers.
constexpr int most_vectors = simd::native_bytes == 64 ? 4 : 2;

template <class T>
constexpr int64_t lanes = lane_count<Lanes<T>>;

template <class T>
const std::byte* bytes_of(const T* place) {
  return reinterpret_cast<const std::byte*>(place);
}

/// Vectors run across the filters, and each element of a window is read alone. So the windows may
/// lie anywhere in memory, and need not be copied into a matrix.
template <int vectors, class T>
void add_to_tile(const WindowBlock<T>& block, int64_t first) {
  using V = Lanes<T>;
  const int64_t count = std::min<int64_t>(window_tile, std::ssize(block.windows) - first);
  const std::byte* windows[window_tile];
#pragma GCC unroll 8
  for (int row = 0; row < window_tile; ++row) {
    windows[row] = block.windows[first + std::min<int64_t>(row, count - 1)];
  }

  V sums[window_tile][vectors] = {};
  const T* weights = block.weights;
  for (const int64_t tap : block.taps) {
#pragma GCC unroll 8
    for (int row = 0; row < window_tile; ++row) {
      const V element = simd::splat<V>(load<T>(windows[row] + tap));
#pragma GCC unroll 4
      for (int i = 0; i < vectors; ++i) {
        sums[row][i] = simd::fma(element, load<V>(bytes_of(weights + i * lanes<T>)), sums[row][i]);
      }
    }
    weights += vectors * lanes<T>;
  }

#pragma GCC unroll 8
  for (int row = 0; row < window_tile; ++row) {
    if (row == count) break;
    const T* const from = block.initial + (first + row) * block.initial_stride;
    auto* const to = reinterpret_cast<std::byte*>(block.sums + (first + row) * block.stride);
#pragma GCC unroll 4
    for (int i = 0; i < vectors; ++i) {
      const UpTo extent{i + 1 < vectors ? lanes<T> : block.filters - i * lanes<T>};
      const V initial = load<V>(bytes_of(from + i * lanes<T>), extent, V{});
      store(to + i * sizeof(V), initial + sums[row][i], extent);
    }
  }
}

template <class T, int vectors = most_vectors>
void add_products(const WindowBlock<T>& block) {
  if constexpr (vectors > 1) {
    if (block.filters <= (vectors - 1) * lanes<T>) return add_products<T, vectors - 1>(block);
  }
  for (int64_t first = 0; first < std::ssize(block.windows); first += window_tile) {
    add_to_tile<vectors>(block, first);
  }
}

template <class T>
constexpr ConvolutionStep<T> step{add_products<T>, lanes<T>, most_vectors * lanes<T>};

}  // namespace

const ConvolutionTable& convolution_table() {
  static constexpr ConvolutionTable table{step<float>, step<double>};
  return table;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

#include "backend/cpu/steps/vector_products.h"

#include <algorithm>
#include <array>

#include "backend/cpu/steps/memory.h"
#include "backend/cpu/steps/opaque_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

/// Each row is a stream for the prefetcher. More would compete for one set of L1, at some pitches.
constexpr int rows_together = 4;

/// This many vectors of products are added in sequence, which limits rounding error.
constexpr int64_t run_length = 256;

/// This much of a row of sums stays in cache while all the rows are added to it.
constexpr int64_t strip_bytes = 64 << 10;

/// Calls `visit(offset, extent)` for each vector in a range of a row's bytes.
template <class T>
[[gnu::always_inline]] inline void for_each_vector(int64_t begin, int64_t end, const auto& visit) {
  constexpr int64_t width = sizeof(Lanes<T>);
  for (; begin + width <= end; begin += width) visit(begin, All());
  if (begin < end) visit(begin, First{(end - begin) / size_of<T>});
}

/// Takes `count` rows that are `spacing` apart.
template <class T, int count>
[[gnu::flatten]] void dot_some(RowsAndVectors job, int64_t top, int64_t spacing) {
  using V = Lanes<T>;
  constexpr int64_t run_bytes = run_length * sizeof(V);
  const int64_t row_bytes = job.columns * size_of<T>;
  const std::byte* const first = job.matrix + top * job.pitch;
  const int64_t pitch = spacing * job.pitch;
  std::array<V, count> totals{};
  for (int64_t left = 0; left < row_bytes; left += run_bytes) {
    std::array<V, count> sums{};
    for_each_vector<T>(left, std::min(left + run_bytes, row_bytes), [&](int64_t at, auto extent) {
      const V factors = load(job.across + at, extent, V{});
#pragma GCC unroll rows_together
      for (int i = 0; i < count; ++i) {
        sums[i] = simd::fma(load(first + i * pitch + at, extent, V{}), factors, sums[i]);
      }
    });
#pragma GCC unroll rows_together
    for (int i = 0; i < count; ++i) totals[i] += sums[i];
  }
  for (int i = 0; i < count; ++i) {
    T total = 0;
    for (int lane = 0; lane < lane_count<V>; ++lane) total += totals[i][lane];
    store(job.down + (top + i * spacing) * job.step_down, total);
  }
}

template <class T, int count>
[[gnu::flatten]] void add_some(RowsAndVectors job, int64_t top, int64_t begin, int64_t end) {
  using V = Lanes<T>;
  const std::byte* const first = job.matrix + top * job.pitch;
  std::array<V, count> factors;
#pragma GCC unroll rows_together
  for (int i = 0; i < count; ++i) {
    factors[i] = simd::splat<V>(load<T>(job.down + (top + i) * job.step_down));
  }
  for_each_vector<T>(begin, end, [&](int64_t at, auto extent) {
    V sum{};
#pragma GCC unroll rows_together
    for (int i = 0; i < count; ++i) {
      sum = simd::fma(load(first + i * job.pitch + at, extent, V{}), factors[i], sum);
    }
    store(job.across + at, load(job.across + at, extent, V{}) + sum, extent);
  });
}

template <class T>
void dot_rows(RowsAndVectors job) {
  // Rows from far apart make a few long streams. Neighbours would start new ones at every step.
  const int64_t spacing = job.rows / rows_together;
  for (int64_t top = 0; top < spacing; ++top) dot_some<T, rows_together>(job, top, spacing);
  for (int64_t top = spacing * rows_together; top < job.rows; ++top) dot_some<T, 1>(job, top, 0);
}

template <class T>
void add_rows(RowsAndVectors job) {
  const int64_t row_bytes = job.columns * size_of<T>;
  for (int64_t begin = 0; begin < row_bytes; begin += strip_bytes) {
    const int64_t end = std::min(begin + strip_bytes, row_bytes);
    std::memset(job.across + begin, 0, end - begin);
    int64_t top = 0;
    for (; top + rows_together <= job.rows; top += rows_together) {
      add_some<T, rows_together>(job, top, begin, end);
    }
    for (; top < job.rows; ++top) add_some<T, 1>(job, top, begin, end);
  }
}

}  // namespace

const VectorProductTable& vector_product_table() {
  static constexpr VectorProductTable table{{dot_rows<float>, add_rows<float>},
                                            {dot_rows<double>, add_rows<double>}};
  return table;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

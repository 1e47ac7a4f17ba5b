#include "backend/cpu/steps/products.h"

#include <algorithm>
#include <utility>

#include "backend/cpu/steps/memory.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "base/padding.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

/// AVX-512 has 32 registers and the others 16. A tile's sums take up to three quarters of them,
/// and stay there only if the loops over them are unrolled.
constexpr bool has_many_registers = simd::native_bytes == 64;

constexpr int64_t fetch_distance = 256;

template <int vectors>
[[gnu::always_inline]] inline void fetch_ahead(const std::byte* row) {
#pragma GCC unroll 4
  for (int byte = 0; byte < vectors * simd::native_bytes; byte += cache_line) {
    __builtin_prefetch(row + fetch_distance + byte);
  }
}

/// A tile that is a few vectors wide. Only the last of them may be partial.
template <class T>
struct Combination {
  using V = Lanes<T>;
  static constexpr int most_rows = 6;
  static constexpr int most_units = has_many_registers ? 4 : 2;
  static constexpr int unit_columns = lane_count<V>;

  template <int rows, int vectors>
  [[gnu::flatten]] static void tile(const Product& product, int64_t i, int64_t j, bool add) {
    const UpTo last{product.columns - j - (vectors - 1) * unit_columns};
    const auto extent = [last](int v) { return v + 1 < vectors ? UpTo{unit_columns} : last; };
    const Matrix result = product.result.from(i, j);
    const Matrix a = product.a.from(i, 0);
    const Matrix b = product.b.from(0, j);
    // A panel takes a little from each of more rows than the processor can follow by itself.
    const bool fetches_result = (last.count - unit_columns) * size_of<T> >= fetch_distance;
    const bool fetches_b = fetches_result && i == 0;
    V sums[rows][vectors] = {};
    for (int64_t k = 0, depth = product.depth; k < depth; ++k) {
      if (fetches_b) fetch_ahead<vectors>(b.at(k, 0));
      V terms[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) terms[v] = load(b.at(k, 0) + v * sizeof(V), extent(v), V{});
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        const V factor = simd::splat<V>(a.load<T>(row, k));
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) sums[row][v] = simd::fma(factor, terms[v], sums[row][v]);
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
      if (fetches_result) fetch_ahead<vectors>(result.at(row, 0));
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        std::byte* const place = result.at(row, 0) + v * sizeof(V);
        store(place, add ? sums[row][v] + load(place, extent(v), V{}) : sums[row][v], extent(v));
      }
    }
  }
};

template <class V>
Element<V> sum_of_lanes(V x) {
  if constexpr (lane_count<V> == 2) {
    return x[0] + x[1];
  } else {
    return sum_of_lanes(half<0>(x) + half<1>(x));
  }
}

/// A tile with a vector of partial sums for each of its elements.
template <class T>
struct Dots {
  using V = Lanes<T>;
  static constexpr int most_rows = has_many_registers ? 4 : 2;
  static constexpr int most_units = 4;
  static constexpr int unit_columns = 1;

  template <int rows, int columns>
  [[gnu::flatten]] static void tile(const Product& product, int64_t i, int64_t j, bool add) {
    const Matrix result = product.result.from(i, j);
    const Matrix a = product.a.from(i, 0);
    const Matrix b = product.b.from(0, j);
    V sums[rows][columns] = {};
    for (int64_t k = 0, depth = product.depth; k < depth; k += lane_count<V>) {
      const UpTo extent{depth - k};
      V terms[columns];
#pragma GCC unroll 4
      for (int c = 0; c < columns; ++c) terms[c] = load(b.at(0, c) + k * size_of<T>, extent, V{});
#pragma GCC unroll 4
      for (int row = 0; row < rows; ++row) {
        const V factors = load(a.at(row, 0) + k * size_of<T>, extent, V{});
#pragma GCC unroll 4
        for (int c = 0; c < columns; ++c) sums[row][c] = simd::fma(factors, terms[c], sums[row][c]);
      }
    }
#pragma GCC unroll 4
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int c = 0; c < columns; ++c) {
        const T sum = sum_of_lanes(sums[row][c]);
        result.store<T>(row, c, add ? sum + result.load<T>(row, c) : sum);
      }
    }
  }
};

/// Covers the result with tiles, a panel of columns at a time, so that `b` is fetched only once.
template <class Tiles>
void sweep(const Product& product, bool add) {
  constexpr int most_rows = Tiles::most_rows;
  constexpr int64_t panel_columns = int64_t{Tiles::most_units} * Tiles::unit_columns;
  static constexpr auto tiles = []<int... index>(std::integer_sequence<int, index...>) {
    return std::array{&Tiles::template tile<index % most_rows + 1, index / most_rows + 1>...};
  }(std::make_integer_sequence<int, most_rows * Tiles::most_units>());

  for (int64_t j = 0; j < product.columns; j += panel_columns) {
    const int64_t columns = std::min(panel_columns, product.columns - j);
    const auto* const by_height = &tiles[(columns - 1) / Tiles::unit_columns * most_rows];
    for (int64_t i = 0; i < product.rows; i += most_rows) {
      by_height[std::min<int64_t>(most_rows, product.rows - i) - 1](product, i, j, add);
    }
  }
}

/// Neighbouring columns of `b` would be short runs of memory, and the processor would stop fetching
/// ahead at the end of each. A tile takes them from far apart, and so follows a few long runs.
template <class T>
void take_dots(const Product& product, bool add) {
  constexpr int64_t runs = Dots<T>::most_units;
  const int64_t run = product.columns / runs;
  const Interval rows{0, product.rows};
  const Interval terms{0, product.depth};
  Product spread = product.part(rows, {0, runs}, terms);
  spread.b.column_stride *= run;
  spread.result.column_stride *= run;
  for (int64_t j = 0; j < run; ++j) {
    spread.b.data = product.b.at(0, j);
    spread.result.data = product.result.at(0, j);
    sweep<Dots<T>>(spread, add);
  }
  if (runs * run == product.columns) return;
  sweep<Dots<T>>(product.part(rows, {runs * run, product.columns % runs}, terms), add);
}

template <class T>
constexpr ProductSteps steps{sweep<Combination<T>>, take_dots<T>, lane_count<Lanes<T>>};

}  // namespace

const ProductTable& product_table() {
  static constexpr ProductTable table{steps<float>, steps<double>};
  return table;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

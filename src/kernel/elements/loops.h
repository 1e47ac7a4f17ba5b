/// The C++ that goes around users' snippets, as text.
#pragma once

#include <string_view>

namespace plait::kernel {

/// What every snippet can use. It may appear more than once in a file.
inline constexpr std::string_view environment_source = R"c(
#ifndef PLAIT_ENVIRONMENT
#define PLAIT_ENVIRONMENT
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#define __device__
#define __host__
#define __forceinline__ inline
template <class A, class B> inline auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> inline auto max(A a, B b) { return a < b ? b : a; }
struct PlaitExtent {
  PlaitExtent(long long count) : count(count) {}
  long long size() const { return count; }
  long long count;
};
#endif
)c";

/// std::complex takes only its own real type as the other operand, which would refuse `2 * z`.
inline constexpr std::string_view complex_source = R"c(
#include <complex>
using std::complex;
#define PLAIT_MIXED(op) \
  template <class T, class S, class = std::enable_if_t<std::is_arithmetic_v<S>>> \
  inline auto operator op(const complex<T>& z, const S& x) { return std::operator op(z, T(x)); } \
  template <class T, class S, class = std::enable_if_t<std::is_arithmetic_v<S>>> \
  inline auto operator op(const S& x, const complex<T>& z) { return std::operator op(T(x), z); }
PLAIT_MIXED(+) PLAIT_MIXED(-) PLAIT_MIXED(*) PLAIT_MIXED(/) PLAIT_MIXED(==) PLAIT_MIXED(!=)
)c";

/// Kernels and reducers as backend/cpu/kernels.h describes them, from functions of single elements.
inline constexpr std::string_view loops_source = R"c(
#if defined(__clang__)
#define PLAIT_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define PLAIT_INDEPENDENT _Pragma("GCC ivdep")
#endif
namespace plait_loops {
typedef long long Index;
struct Tile { char* data; Index stride, pitch; };
typedef void Kernel(const Tile*, Index, Index);
constexpr Index piece = 256;

template <class T> inline T load(const char* from, Index j) {
  T value;
  __builtin_memcpy(&value, from + j * sizeof(T), sizeof(T));
  return value;
}
template <> inline bool load<bool>(const char* from, Index j) { return from[j] != 0; }
template <class T> inline void store(char* to, Index j, T value) {
  __builtin_memcpy(to + j * sizeof(T), &value, sizeof(T));
}

// An operand that stands still is spread out, so that one loop serves for every case.
template <class T> struct Row {
  Row(const Tile& tile, Index row, Index columns)
      : data(tile.data + row * tile.pitch), stride(tile.stride) {
    if (stride != 0) return;
    const T value = load<T>(data, 0);
    for (Index j = 0; j < min(columns, piece); ++j) store(spread, j, value);
    data = spread;
  }
  struct Piece {
    const char* data;
    T operator[](Index j) const { return load<T>(data, j); }
  };
  Piece from(Index first) const { return {data + first * stride}; }
  const char* data;
  Index stride;
  alignas(64) char spread[piece * sizeof(T)];
};

template <auto compute, class... Pieces> inline void run_piece(char* to, Index count, Pieces... in) {
  PLAIT_INDEPENDENT for (Index j = 0; j < count; ++j) store(to, j, compute(in[j]...));
}

template <auto compute, class... Rows>
inline void run_row(const Tile& to, Index row, Index columns, const Rows&... in) {
  for (Index first = 0; first < columns; first += piece) {
    run_piece<compute>(to.data + row * to.pitch + first * to.stride, min(piece, columns - first),
                       in.from(first)...);
  }
}

template <class T, auto combine, auto identity, Index block> struct Fold {
  static constexpr Index lanes = 32;

  static void start(char* totals, Index count) {
    for (Index j = 0; j < count; ++j) store<T>(totals, j, identity());
  }
  static void merge(char* __restrict totals, const char* __restrict more, Index count) {
    for (Index j = 0; j < count; ++j) store<T>(totals, j, combine(load<T>(totals, j), load<T>(more, j)));
  }
  static void fold_rows(char* totals, const char* from, Index pitch, Index rows, Index count) {
    if (rows <= block / lanes) {
      __builtin_memcpy(totals, from, count * sizeof(T));
      for (Index row = 1; row < rows; ++row) merge(totals, from + row * pitch, count);
      return;
    }
    alignas(64) char rest[piece * sizeof(T)];
    fold_rows(totals, from, pitch, rows / 2, count);
    fold_rows(rest, from + rows / 2 * pitch, pitch, rows - rows / 2, count);
    merge(totals, rest, count);
  }
  static void down(const Tile* tiles, Index rows, Index columns) {
    alignas(64) char totals[piece * sizeof(T)];
    for (Index first = 0; first < columns; first += piece) {
      const Index count = min(piece, columns - first);
      fold_rows(totals, tiles[1].data + first * sizeof(T), tiles[1].pitch, rows, count);
      merge(tiles[0].data + first * sizeof(T), totals, count);
    }
  }
  static void fold_block(char* total, const char* from, Index count) {
    alignas(64) char totals[lanes * sizeof(T)];
    Index kept = min(count, lanes), next = kept;
    for (Index j = 0; j < kept; ++j) store(totals, j, load<T>(from, j));
    for (; next + lanes <= count; next += lanes) merge(totals, from + next * sizeof(T), lanes);
    merge(totals, from + next * sizeof(T), count - next);
    for (; kept > 1; kept -= kept / 2) merge(totals, totals + (kept - kept / 2) * sizeof(T), kept / 2);
    merge(total, totals, 1);
  }
  static void across(const Tile* tiles, Index rows, Index columns) {
    for (Index row = 0; row < rows; ++row) {
      for (Index first = 0; first < columns; first += block) {
        fold_block(tiles[0].data + row * sizeof(T),
                   tiles[1].data + row * tiles[1].pitch + first * sizeof(T), min(block, columns - first));
      }
    }
  }
};
}
)c";

/// What a `RawLoop`'s kernel needs as well. Only one that runs in order can call `atomicAdd`.
inline constexpr std::string_view raw_source = R"c(
template <class T> struct PlaitRaw {
  T& operator[](long long j) const { return data[j]; }
  long long size() const { return count; }
  T* data;
  long long count;
};
template <class T, class U> inline T atomicAdd(T* total, U more) {
  const T before = *total;
  *total += more;
  return before;
}

namespace plait_loops {
struct Position {
  Position from(Index first) const { return {start + first}; }
  Index operator[](Index j) const { return start + j; }
  Index start;
};

template <class T> struct Whole {
  Whole(const Tile& tile) : array{(T*)tile.data, tile.pitch} {}
  Whole from(Index) const { return *this; }
  PlaitRaw<T> operator[](Index) const { return array; }
  PlaitRaw<T> array;
};

template <auto compute, class... Rows>
inline void run_in_order(const Tile to, Index, Index columns, const Rows&... in) {
  for (Index j = 0; j < columns; ++j) store(to.data + j * to.stride, 0, compute(in.from(j)[0]...));
}
}
)c";

}  // namespace plait::kernel

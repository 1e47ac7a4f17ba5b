/// Copies of every layout, and the kernel that writes positions.
#include <algorithm>
#include <cstring>

#include "backend/cpu/steps/loops.h"
#include "backend/cpu/steps/scalar_loop.h"
#include "backend/cpu/steps/vector_steps.h"
#include "base/padding.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

struct Identity {
  static auto apply(auto x) { return x; }
};

Tile transposed(Tile tile) { return {tile.data, tile.pitch, tile.stride}; }

Tile from_corner(Tile tile, int64_t row, int64_t column) {
  return {element(tile, row, column), tile.stride, tile.pitch};
}

template <class T>
void copy_strided(Tile to, Tile from, int64_t rows, int64_t columns) {
  constexpr int64_t shortest_inner_loop = 8;
  if (columns < shortest_inner_loop && columns < rows) {
    to = transposed(to);
    from = transposed(from);
    std::swap(rows, columns);
  }
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* target = element(to, row, 0);
    const std::byte* source = element(from, row, 0);
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) {
      store(target + column * to.stride, load<T>(source + column * from.stride));
    }
  }
}

/// The source runs backward, and each row holds at least one vector.
template <class T>
void copy_reversed(Tile to, Tile from, int64_t rows, int64_t columns) {
  constexpr int lanes = lane_count<Lanes<T>>;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t next = 0; next < columns; next += lanes) {
      const int64_t column = std::min(next, columns - lanes);
      const auto x = load<Lanes<T>>(element(from, row, column + lanes - 1));
      store(element(to, row, column),
            simd::shuffle<lanes>(x, x, [](int i) { return lanes - 1 - i; }));
    }
  }
}

/// Machines permute narrow lanes quickly only within 16 bytes.
template <class T>
using Permutable = std::conditional_t<(sizeof(T) < 4), Vector<T, 16 / sizeof(T)>, Lanes<T>>;

/// Takes one channel out of `channels` that are interleaved. It reads the others too, but nothing
/// beyond the last element.
template <class T, int channels>
void copy_channel(Tile to, Tile from, int64_t rows, int64_t columns) {
  using V = Permutable<T>;
  constexpr int lanes = lane_count<V>;
  const int64_t whole = (columns - 1) / lanes * lanes;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < whole; column += lanes) {
      const std::byte* const first = element(from, row, column);
      const auto part = [first](int index) { return load<V>(first + index * sizeof(V)); };
      V x =
          simd::shuffle<lanes>(part(0), part(1), [](int i) { return i * channels % (2 * lanes); });
      if constexpr (channels > 2) {
        const V rest = simd::shuffle<lanes>(part(2), part(channels - 1),
                                            [](int i) { return i * channels % (2 * lanes); });
        x = simd::shuffle<lanes>(x, rest,
                                 [](int i) { return i * channels < 2 * lanes ? i : lanes + i; });
      }
      store(element(to, row, column), x);
    }
  }
  copy_strided<T>(from_corner(to, 0, whole), from_corner(from, 0, whole), rows, columns - whole);
}

template <int channels, int part, class V>
V spread_part(V x) {
  return simd::shuffle<lane_count<V>>(x, x,
                                      [](int i) { return (part * lane_count<V> + i) / channels; });
}

/// Fills rows of `channels` elements, which lie end to end, from a contiguous column.
template <class T, int channels>
void spread_column(Tile to, Tile from, int64_t rows, int64_t /*columns*/) {
  using V = Permutable<T>;
  constexpr int lanes = lane_count<V>;
  int64_t row = 0;
  for (; row + lanes <= rows; row += lanes) {
    const V x = load<V>(element(from, row, 0));
    [&]<int... part>(std::integer_sequence<int, part...>) {
      (store(element(to, row, 0) + part * sizeof(V), spread_part<channels, part>(x)), ...);
    }(std::make_integer_sequence<int, channels>());
  }
  copy_strided<T>(from_corner(to, row, 0), from_corner(from, row, 0), rows - row, channels);
}

/// Fills rows that lie end to end with copies of one row.
void repeat_row(Tile to, Tile from, int64_t rows) {
  std::memcpy(to.data, from.data, to.pitch);
  for (int64_t done = 1; done < rows; done *= 2)
    std::memcpy(element(to, done, 0), to.data, std::min(done, rows - done) * to.pitch);
}

/// The copies that arrays with a few channels need. Returns false if this is none of them.
template <class T>
bool copy_channels(Tile to, Tile from, int64_t rows, int64_t columns) {
  constexpr int64_t size = sizeof(T);
  constexpr std::array takes{copy_channel<T, 2>, copy_channel<T, 3>, copy_channel<T, 4>};
  constexpr std::array spreads{spread_column<T, 2>, spread_column<T, 3>, spread_column<T, 4>};
  const auto is_few = [](int64_t count) { return count >= 2 && count <= few_channels; };
  const bool is_flat = to.pitch == columns * size && rows > columns;
  if (from.stride % size == 0 && is_few(from.stride / size) && columns > few_channels) {
    takes[from.stride / size - 2](to, from, rows, columns);
  } else if (is_flat && from.stride == 0 && from.pitch == size && is_few(columns)) {
    spreads[columns - 2](to, from, rows, columns);
  } else if (is_flat && from.stride == size && from.pitch == 0 && to.pitch <= longest_short_row) {
    repeat_row(to, from, rows);
  } else {
    return false;
  }
  return true;
}

/// Transposes use vectors of 16 bytes, within which every machine interleaves in one instruction.
template <class T>
constexpr int square_side = 16 / sizeof(T);

template <class T>
void transpose_square(Tile to, Tile from) {
  constexpr int side = square_side<T>;
  using V = Vector<T, side>;
  std::array<V, side> lines;
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) lines[i] = load<V>(element(from, 0, i));
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
    const auto before = lines;
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      const auto zipped = simd::zip<V>({before[i], before[i + side / 2]});
      lines[2 * i] = zipped.low;
      lines[2 * i + 1] = zipped.high;
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) store(element(to, i, 0), lines[i]);
}

/// The source's columns are contiguous. Bands of rows use up each of its cache lines at once, and
/// the last square in each direction overlaps the one before.
template <class T>
[[gnu::flatten]] void copy_transposed(Tile to, Tile from, int64_t rows, int64_t columns) {
  constexpr int64_t side = square_side<T>;
  constexpr int64_t band = cache_line / size_of<T>;
  for (int64_t top = 0; top < rows; top += band) {
    const int64_t bottom = std::min(top + band, rows);
    for (int64_t left = 0; left < columns; left += side) {
      const int64_t column = std::min(left, columns - side);
      for (int64_t next = top; next < bottom; next += side) {
        const int64_t row = std::min(next, rows - side);
        transpose_square<T>(from_corner(to, row, column), from_corner(from, row, column));
      }
    }
  }
}

template <class T>
void copy(const Tile* tiles, int64_t rows, int64_t columns) {
  using Copies = Loops<Identity, Lanes<T>>;
  constexpr int64_t size = sizeof(T);
  const Tile& to = tiles[0];
  const Tile& from = tiles[1];
  if (columns == 1 && rows == 1) return store(to.data, load<T>(from.data));
  if (columns > 1 && to.stride == size) {
    if (copy_channels<T>(to, from, rows, columns)) return;
    if (from.stride == size)
      return Copies::template unrolled_for<Stride::item>(tiles, rows, columns);
    if (from.stride == 0) return Copies::template unrolled_for<Stride::zero>(tiles, rows, columns);
    if (from.stride == -size && columns >= lane_count<Lanes<T>>) {
      return copy_reversed<T>(to, from, rows, columns);
    }
    if (from.pitch == size && std::min(rows, columns) >= square_side<T>) {
      return copy_transposed<T>(to, from, rows, columns);
    }
  } else if (columns > 1 && to.stride == -size) {
    const auto reversed = [columns](Tile tile) {
      return Tile{element(tile, 0, columns - 1), -tile.stride, tile.pitch};
    };
    return copy<T>(std::array{reversed(to), reversed(from)}.data(), rows, columns);
  } else if (rows > 1 && to.pitch == size) {
    return copy<T>(std::array{transposed(to), transposed(from)}.data(), columns, rows);
  }
  copy_strided<T>(to, from, rows, columns);
}

void copy_complex128(const Tile* tiles, int64_t rows, int64_t columns) {
  using Item = Vector<uint64_t, 2>;
  if (tiles[0].stride != sizeof(Item) || tiles[1].stride != sizeof(Item)) {
    return copy_strided<Item>(tiles[0], tiles[1], rows, columns);
  }
  const auto parts = [](Tile tile) { return Tile{tile.data, sizeof(uint64_t), tile.pitch}; };
  copy<uint64_t>(std::array{parts(tiles[0]), parts(tiles[1])}.data(), rows, 2 * columns);
}

[[gnu::flatten]] void write_positions(const Tile* tiles, int64_t rows, int64_t columns) {
  using V = Lanes<uint64_t>;
  const Tile positions = tiles[1];
  const V offsets = lane_numbers<V>() * static_cast<uint64_t>(positions.stride);
  auto first = load<uint64_t>(positions.data);
  for (int64_t row = 0; row < rows; ++row, first += positions.pitch) {
    const Cursor<Storage<V>> out(from_corner(tiles[0], row, 0));
    WalkCompact::walk<lane_count<V>>(columns, out, [&](uint64_t column, auto /*extent*/) {
      return offsets + (first + column * positions.stride);
    });
  }
}

}  // namespace

void add_copies(StepTable& table) {
  constexpr std::array<Kernel, 5> by_log_size{copy<uint8_t>, copy<uint16_t>, copy<uint32_t>,
                                              copy<uint64_t>, copy_complex128};
  for (int index = 0; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    table.copy(dtype) = by_log_size[std::countr_zero(static_cast<uint64_t>(itemsize(dtype)))];
  }
  table.position() = write_positions;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

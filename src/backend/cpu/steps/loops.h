/// The loops that turn a function of vectors into a kernel.
#pragma once

#include "backend/cpu/kernels.h"
#include "backend/cpu/steps/storage.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

/// What is known of a tile's stride when its loop is compiled.
enum class Stride : uint8_t { item, zero, either };

/// A row of a tile, seen through `Storage`.
template <class Storage, Stride stride = Stride::item>
struct Cursor {
  explicit Cursor(const Tile& tile)
      : row(tile.data), pitch(tile.pitch), repeats(tile.stride == 0) {}

  /// A function of column and extent that reads this row. It keeps a repeated value in a register.
  auto reader() const {
    if constexpr (stride == Stride::zero) {
      return [value = Storage::repeat(row)](int64_t, auto) { return value; };
    } else {
      return [*this](int64_t column, auto extent) {
        if (stride == Stride::either && repeats) [[unlikely]]
          return Storage::repeat(row);
        return Storage::read(row + column * Storage::itemsize, extent);
      };
    }
  }

  void write(int64_t column, auto value, auto extent) const {
    Storage::write(row + column * Storage::itemsize, value, extent);
  }

  std::byte* row;
  int64_t pitch;
  bool repeats;
};

// A *walk* covers all or part of one row of `columns` elements. `compute(column, extent)` gives a
// vector of results, and `out` stores it.

struct WalkOne {
  template <int64_t lanes>
  static void walk(int64_t /*columns*/, auto out, auto compute) {
    out.write(0, compute(0, One()), One());
  }
};

struct WalkWholeVectors {
  template <int64_t lanes>
  static void walk(int64_t columns, auto out, auto compute) {
    for (int64_t column = 0; column <= columns - lanes; column += lanes) {
      out.write(column, compute(column, All()), All());
    }
  }
};

/// Covers what is left of a row after its whole vectors, which must be something.
struct WalkRest {
  template <int64_t lanes>
  static void walk(int64_t columns, auto out, auto compute) {
    const First rest{columns & (lanes - 1)};
    out.write(columns - rest.count, compute(columns - rest.count, rest), rest);
  }
};

/// Holds only one copy of a costly function.
struct WalkCompact {
  template <int64_t lanes>
  static void walk(int64_t columns, auto out, auto compute) {
    for (int64_t column = 0; column < columns; column += lanes) {
      out.write(column, compute(column, UpTo{columns - column}), UpTo{columns - column});
    }
  }
};

/// For rows of at least one vector. A ragged row ends with two vectors that overlap, and both are
/// computed before either is stored, since the result may replace an input.
struct WalkUnrolled {
  template <int64_t lanes>
  static void walk(int64_t columns, auto out, auto compute) {
    const int64_t ragged = columns & (lanes - 1);
    const int64_t body = ragged == 0 ? columns : columns - ragged - lanes;
    int64_t column = 0;
    for (; column <= body - 4 * lanes; column += 4 * lanes) {
      const auto first = compute(column, All());
      const auto second = compute(column + lanes, All());
      const auto third = compute(column + 2 * lanes, All());
      const auto fourth = compute(column + 3 * lanes, All());
      out.write(column, first, All());
      out.write(column + lanes, second, All());
      out.write(column + 2 * lanes, third, All());
      out.write(column + 3 * lanes, fourth, All());
    }
    for (; column < body; column += lanes) out.write(column, compute(column, All()), All());
    if (ragged != 0) {
      const auto last = compute(columns - lanes, All());
      out.write(body, compute(body, All()), All());
      out.write(columns - lanes, last, All());
    }
  }
};

/// Kernels that run `Step::apply(Inputs...)`.
template <class Step, class... Inputs>
class Loops {
 public:
  /// Serves all strides. The ends of the rows get a pass of their own, which prepares one mask.
  [[gnu::flatten, gnu::noinline]] static void generic(const Tile* tiles, int64_t rows,
                                                      int64_t columns) {
    join_rows(tiles, rows, columns);
    if (columns >= lanes) {
      walk_tiles<WalkWholeVectors, for_input<Inputs, any_stride>...>(tiles, rows, columns);
    }
    if (columns % lanes != 0) {
      walk_tiles<WalkRest, for_input<Inputs, any_stride>...>(tiles, rows, columns);
    }
  }

  /// Serves all strides, with the least code.
  static void compact(const Tile* tiles, int64_t rows, int64_t columns) {
    join_rows(tiles, rows, columns);
    run<WalkCompact, for_input<Inputs, any_stride>...>(tiles, rows, columns);
  }

  /// An unrolled loop for each likely choice of repeated inputs.
  static void unrolled(const Tile* tiles, int64_t rows, int64_t columns) {
    if (columns == 1) return run<WalkOne, for_input<Inputs, Stride::zero>...>(tiles, rows, 1);
    if constexpr (arity < 3) {
      choose_strides<>(tiles, rows, columns);
    } else {
      if (tiles[1].stride == 0) return generic(tiles, rows, columns);
      choose_strides<Stride::item>(tiles, rows, columns);
    }
  }

  /// An unrolled loop for one choice of them.
  template <Stride... strides>
  static void unrolled_for(const Tile* tiles, int64_t rows, int64_t columns) {
    join_rows(tiles, rows, columns);
    if (columns < lanes) return run<WalkRest, strides...>(tiles, rows, columns);
    run<WalkUnrolled, strides...>(tiles, rows, columns);
  }

  /// The loop itself, with all that it calls compiled into it.
  template <class Walk, Stride... strides>
  [[gnu::flatten, gnu::noinline]] static void run(const Tile* tiles, int64_t rows,
                                                  int64_t columns) {
    walk_tiles<Walk, strides...>(tiles, rows, columns);
  }

 private:
  using Result = decltype(Step::apply(std::declval<Inputs>()...));

  template <class X>
  using StorageOf = Storage<X, simd::Complexes<Result> && (simd::Complexes<Inputs> && ...)>;

  template <class Input, Stride stride>
  static constexpr Stride for_input = stride;

  static constexpr int arity = sizeof...(Inputs);
  static constexpr int64_t lanes = Storage<Result>::lanes;

  /// A lone input repeats only if there is one column, and then its stride does not matter.
  static constexpr Stride any_stride = arity == 1 ? Stride::item : Stride::either;

  /// Treats rows that lie end to end in every tile as one.
  static void join_rows(const Tile* tiles, int64_t& rows, int64_t& columns) {
    if (rows == 1 || columns == 1) return;
    for (int tile = 0; tile <= arity; ++tile) {
      if (tiles[tile].pitch != tiles[tile].stride * columns) return;
    }
    columns *= std::exchange(rows, 1);
  }

  template <Stride... known>
  static void choose_strides(const Tile* tiles, int64_t rows, int64_t columns) {
    constexpr int next = 1 + sizeof...(known);
    if constexpr (next > arity) {
      unrolled_for<known...>(tiles, rows, columns);
    } else {
      constexpr bool may_repeat = next < arity || ((known == Stride::item) || ...);
      if constexpr (may_repeat) {
        if (tiles[next].stride == 0) {
          return choose_strides<known..., Stride::zero>(tiles, rows, columns);
        }
      }
      choose_strides<known..., Stride::item>(tiles, rows, columns);
    }
  }

  template <class Walk, Stride... strides>
  static void walk_tiles(const Tile* tiles, int64_t rows, int64_t columns) {
    [&]<size_t... input>(std::index_sequence<input...>) {
      walk_rows<Walk>(rows, columns, Cursor<StorageOf<Result>>(tiles[0]),
                      Cursor<StorageOf<Inputs>, strides>(tiles[1 + input])...);
    }(std::index_sequence_for<Inputs...>());
  }

  template <class Walk>
  static void walk_rows(int64_t rows, int64_t columns, auto out, auto... inputs) {
    while (true) {
      Walk::template walk<lanes>(columns, out, computer(inputs.reader()...));
      if (--rows == 0) return;
      out.row += out.pitch;
      ((inputs.row += inputs.pitch), ...);
    }
  }

  static auto computer(auto... read) {
    return [=](int64_t column, auto extent) { return Step::apply(read(column, extent)...); };
  }
};

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

/// `sum`, `prod`, `min` and `max`. Blocks are folded in the input's type, and then absorbed by
/// accumulators, which for sums of floats have twice the precision.
#include "backend/cpu/steps/folds.h"
#include "backend/cpu/steps/loops.h"
#include "backend/cpu/steps/scalar_loop.h"
#include "backend/cpu/steps/vector_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

/// `down` folds this many rows before it touches the accumulators: as many as one of NumPy's
/// partial sums takes.
constexpr int64_t rows_per_block = 16;

// Each kind of accumulator has a `State`, and can `absorb` a vector, one lane for each accumulator.
// If the state is wider than the result, `apply` turns a vector of `States` into results.

template <class Folding, class T>
struct Plain {
  using Fold = Folding;
  using Input = T;
  using State = T;
  static constexpr State empty = identity<Fold, T>();

  static void absorb(std::byte* states, Lanes<T> x, auto extent) {
    store(states, Fold::apply(x, load(states, extent, x)), extent);
  }

  static void absorb_first(std::byte* state, Lanes<T> x) {
    store(state, Fold::apply(x, Storage<Lanes<T>>::repeat(state)), One());
  }

  static void merge(std::byte* states, const std::byte* others, UpTo extent) {
    absorb(states, load(others, extent, Lanes<T>{}), extent);
  }
};

/// States floats in doubles.
struct Widened {
  using Fold = ops::Add;
  using Input = float;
  using State = double;
  using Doubles = Lanes<double>;
  using States = Doubles;
  static constexpr State empty = 0;

  static void absorb(std::byte* states, Lanes<float> x, auto extent) {
    add(states, {convert<double>(half<0>(x)), convert<double>(half<1>(x))},
        count_of<Lanes<float>>(extent));
  }

  static void absorb_first(std::byte* state, Lanes<float> x) {
    store(state, load<double>(state) + x[0]);
  }

  static void merge(std::byte* states, const std::byte* others, UpTo extent) {
    add(states, load_pair(others, extent.count, Doubles{}), extent.count);
  }

  static void add(std::byte* states, Pair<Doubles> x, int64_t count) {
    const Pair<Doubles> old = load_pair(states, count, Doubles{});
    store_pair<Doubles>(states, {old.low + x.low, old.high + x.high}, count);
  }

  static auto apply(Doubles state) { return convert<float>(state); }
};

/// States doubles, and beside each sum keeps the total of its rounding errors.
struct Compensated {
  using Fold = ops::Add;
  using Input = double;
  using State = std::complex<double>;
  using Doubles = Lanes<double>;
  static constexpr State empty = 0;

  /// A sum and its error are laid out as the parts of a complex number are.
  using States = simd::Complex<Doubles>;

  /// Knuth's two-sum: gives `a + b`, and exactly what that lost.
  template <class X>
  static Pair<X> two_sum(X a, X b) {
    const X sum = a + b;
    const X from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
  }

  static void absorb(std::byte* states, Doubles x, auto extent) {
    const States old = Storage<States>::read(states, extent);
    const auto [sum, error] = two_sum(old.real, x);
    Storage<States>::write(states, {sum, old.imag + error}, extent);
  }

  static void absorb_first(std::byte* state, Doubles x) {
    const auto [sum, error] = two_sum(load<double>(state), x[0]);
    store(state, sum);
    store(state + sizeof sum, load<double>(state + sizeof sum) + error);
  }

  static void merge(std::byte* states, const std::byte* others, UpTo extent) {
    const States a = Storage<States>::read(states, extent);
    const States b = Storage<States>::read(others, extent);
    const auto [sum, error] = two_sum(a.real, b.real);
    Storage<States>::write(states, {sum, a.imag + b.imag + error}, extent);
  }

  /// The error of a sum that is not finite is NaN.
  static Doubles apply(States x) { return simd::is_nan(x.imag) ? x.real : x.real + x.imag; }
};

/// A reducer's steps. Complex sums are sums of numbers with two `parts`.
template <class Accumulator, int parts = 1>
struct Steps {
  using Fold = typename Accumulator::Fold;
  using T = typename Accumulator::Input;
  using V = Lanes<T>;
  static constexpr int64_t lanes = lane_count<V>;
  static constexpr int64_t state_size = sizeof(typename Accumulator::State);

  static void start(std::byte* states, int64_t count) {
    for (int64_t i = 0; i < count * parts; ++i) store(states + i * state_size, Accumulator::empty);
  }

  [[gnu::flatten]] static void merge(std::byte* states, const std::byte* others, int64_t count) {
    for (int64_t i = 0; i < count * parts; i += lanes) {
      Accumulator::merge(states + i * state_size, others + i * state_size, {count * parts - i});
    }
  }

  static void absorb_run(std::byte* state, const std::byte* from, int64_t count) {
    const V total = fold_run<Fold, T, parts>(from, count * parts);
    Accumulator::absorb_first(state, total);
    if constexpr (parts == 2) {
      Accumulator::absorb_first(state + state_size, slide_down<sizeof(T)>(total));
    }
  }

  [[gnu::flatten]] static void across(const Tile* tiles, int64_t rows, int64_t columns) {
    std::byte* const states = tiles[0].data;
    const Tile input{tiles[1].data, parts * size_of<T>, tiles[1].pitch};
    const auto absorb_rows = [&](int64_t left, int64_t count) {
      for (int64_t row = 0; row < rows; ++row) {
        absorb_run(states + row * parts * state_size, element(input, row, left), count);
      }
    };
    // Short rows get a loop of their own, from which the compiler drops all that long ones need.
    if (columns * parts < lanes) return absorb_rows(0, columns);
    for (int64_t left = 0; left < columns; left += reduction_block) {
      absorb_rows(left, std::min(reduction_block, columns - left));
    }
  }

  /// Folds `vectors` vectors side by side, so that their chains of additions overlap.
  template <int vectors>
  static void fold_down(std::byte* states, Tile block, int64_t rows, int64_t column, auto extent) {
    const auto at = [&](int64_t row, int vector) {
      return load(element(block, row, column + vector * lanes), extent, V{});
    };
    [&]<int... vector>(std::integer_sequence<int, vector...>) {
      std::array<V, vectors> totals{at(0, vector)...};
      for (int64_t row = 1; row < rows; ++row) {
        ((totals[vector] = Fold::apply(at(row, vector), totals[vector])), ...);
      }
      (Accumulator::absorb(states + (column + vector * lanes) * state_size, totals[vector], extent),
       ...);
    }(std::make_integer_sequence<int, vectors>());
  }

  [[gnu::flatten]] static void down(const Tile* tiles, int64_t rows, int64_t columns) {
    std::byte* const states = tiles[0].data;
    const Tile input = tiles[1];
    columns *= parts;
    for (int64_t top = 0; top < rows; top += rows_per_block) {
      const Tile block{element(input, top, 0), sizeof(T), input.pitch};
      const int64_t height = std::min(rows_per_block, rows - top);
      int64_t column = 0;
      for (; column <= columns - 4 * lanes; column += 4 * lanes) {
        fold_down<4>(states, block, height, column, All());
      }
      for (; column <= columns - lanes; column += lanes) {
        fold_down<1>(states, block, height, column, All());
      }
      if (column < columns) fold_down<1>(states, block, height, column, First{columns - column});
    }
  }

  static void finish(const Tile* tiles, int64_t rows, int64_t columns) {
    const std::array<Tile, 2> split{
        {{tiles[0].data, sizeof(T), tiles[0].pitch}, {tiles[1].data, state_size, tiles[1].pitch}}};
    // After `across` the accumulators form a column, which is quicker to finish as a row.
    if (columns == 1 && split[0].pitch == parts * size_of<T> &&
        split[1].pitch == parts * state_size) {
      std::swap(rows, columns);
    }
    Loops<Accumulator, typename Accumulator::States>::generic(split.data(), rows, columns * parts);
  }

  static Reducer reducer() {
    Reducer steps{parts * state_size,        start, across, down, merge, nullptr,
                  parts == 1 ? 4 * lanes : 0};
    if constexpr (state_size != sizeof(T)) steps.finish = finish;
    return steps;
  }
};

template <class Fold, class... Types>
void add_plain(StepTable& table, const Op& op) {
  ((table.reducer(op, dtype_of<Types>) = Steps<Plain<Fold, Types>>::reducer()), ...);
}

template <class Fold>
void add_extremes(StepTable& table, const Op& op) {
  add_plain<Fold, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float,
            double>(table, op);
  Reducer& bools = table.reducer(op, DType::boolean) = table.reducer(op, DType::uint8);
  bools.start = [](std::byte* states, int64_t count) {
    std::memset(states, identity<Fold, bool>(), count);
  };
}

}  // namespace

void add_reducers(StepTable& table) {
  const Op& sum = op_named("sum");
  add_plain<ops::Add, uint64_t>(table, sum);
  table.reducer(sum, DType::int64) = table.reducer(sum, DType::uint64);
  table.reducer(sum, DType::float32) = Steps<Widened>::reducer();
  table.reducer(sum, DType::float64) = Steps<Compensated>::reducer();
  table.reducer(sum, DType::complex64) = Steps<Widened, 2>::reducer();
  table.reducer(sum, DType::complex128) = Steps<Compensated, 2>::reducer();

  const Op& prod = op_named("prod");
  add_plain<ops::Multiply, uint64_t, float, double>(table, prod);
  table.reducer(prod, DType::int64) = table.reducer(prod, DType::uint64);

  add_extremes<ops::Minimum>(table, op_named("min"));
  add_extremes<ops::Maximum>(table, op_named("max"));
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

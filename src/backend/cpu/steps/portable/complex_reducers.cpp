/// The reductions of complex numbers, other than `sum`. They take one element at a time.
#include "backend/cpu/steps/contest.h"
#include "backend/cpu/steps/table.h"

namespace plait::cpu::portable {
namespace {

/// Operations are defined on vectors, of which only the first lane is used here.
template <class T>
simd::Complex<Lanes<T>> in_first_lane(std::complex<T> z) {
  return {Lanes<T>{z.real()}, Lanes<T>{z.imag()}};
}

template <class Fold, class T>
constexpr std::complex<T> complex_identity() {
  return {identity<Fold, T>(), std::is_same_v<Fold, ops::Multiply> ? 0 : identity<Fold, T>()};
}

/// Calls `visit(state, value, row, column)` for each element of the input.
template <class State, class Z, bool across>
void visit_elements(const Tile* tiles, int64_t rows, int64_t columns, auto visit) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::byte* state = tiles[0].data + (across ? row : column) * sizeof(State);
      visit(state, load<Z>(element(tiles[1], row, column)), row, column);
    }
  }
}

template <class Fold, class T>
struct Folding {
  using Z = std::complex<T>;

  static void absorb(std::byte* state, Z z) {
    const auto folded = Fold::apply(in_first_lane(load<Z>(state)), in_first_lane(z));
    store(state, Z(folded.real[0], folded.imag[0]));
  }

  static void start(std::byte* states, int64_t count) {
    for (int64_t i = 0; i < count; ++i) store(states + i * sizeof(Z), complex_identity<Fold, T>());
  }

  static void merge(std::byte* states, const std::byte* others, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      absorb(states + i * sizeof(Z), load<Z>(others + i * sizeof(Z)));
  }

  template <bool across>
  static void fold(const Tile* tiles, int64_t rows, int64_t columns) {
    visit_elements<Z, Z, across>(tiles, rows, columns,
                                 [](std::byte* state, Z z, int64_t, int64_t) { absorb(state, z); });
  }

  static Reducer reducer() { return {sizeof(Z), start, fold<true>, fold<false>, merge, nullptr}; }
};

template <class Fold, class T>
struct Searching {
  using Key = std::complex<T>;
  static constexpr Key worst = complex_identity<Fold, T>();

  static bool beats(Key a, Key b) {
    return cpu::beats<Fold>(in_first_lane(a), in_first_lane(b))[0] != 0;
  }

  template <bool across>
  static void search(const Tile* tiles, int64_t rows, int64_t columns) {
    const Positions positions(tiles[2]);
    visit_elements<Candidate<Key>, Key, across>(
        tiles, rows, columns, [&](std::byte* state, Key key, int64_t row, int64_t column) {
          Contest<Searching>::offer(state, {key, positions.at(row, column)});
        });
  }

  static Reducer reducer() { return Contest<Searching>::reducer(search<true>, search<false>); }
};

template <class T>
void add_for_parts(StepTable& table) {
  constexpr DType dtype = dtype_of<std::complex<T>>;
  table.reducer(op_named("prod"), dtype) = Folding<ops::Multiply, T>::reducer();
  table.reducer(op_named("min"), dtype) = Folding<ops::Minimum, T>::reducer();
  table.reducer(op_named("max"), dtype) = Folding<ops::Maximum, T>::reducer();
  table.reducer(op_named("argmin"), dtype) = Searching<ops::Minimum, T>::reducer();
  table.reducer(op_named("argmax"), dtype) = Searching<ops::Maximum, T>::reducer();
}

}  // namespace

void add_complex_reducers(StepTable& table) {
  add_for_parts<float>(table);
  add_for_parts<double>(table);
}

}  // namespace plait::cpu::portable

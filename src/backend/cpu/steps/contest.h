/// The accumulator of `argmin` and `argmax`: the best value so far, and where it was found.
#pragma once

#include "backend/cpu/steps/folds.h"
#include "backend/cpu/steps/scalar_loop.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

/// Whether `a` is strictly better than `b`, for vectors or single reals. NaN is best of all.
template <class Fold, class X>
auto beats(X a, X b) {
  const auto no_better = std::is_same_v<Fold, ops::Maximum> ? a <= b : b <= a;
  return (no_better == 0) & (b == b);  // NOLINT(misc-redundant-expression)
}

/// Reads a position tile.
struct Positions {
  explicit Positions(const Tile& tile)
      : first(load<int64_t>(tile.data)), stride(tile.stride), pitch(tile.pitch) {}

  int64_t at(int64_t row, int64_t column) const { return first + row * pitch + column * stride; }

  int64_t first;
  int64_t stride;
  int64_t pitch;
};

template <class Key>
struct Candidate {
  Key key;
  int64_t position;
};

/// The steps that depend only on the accumulator. `Order` has a `Key`, the `worst` of them, and
/// says when one `beats` another.
template <class Order>
struct Contest {
  using State = Candidate<typename Order::Key>;

  static bool wins(State challenger, State holder) {
    return Order::beats(challenger.key, holder.key) ||
           (challenger.position < holder.position && !Order::beats(holder.key, challenger.key));
  }

  static void offer(std::byte* state, State challenger) {
    if (wins(challenger, load<State>(state))) store(state, challenger);
  }

  static void start(std::byte* states, int64_t count) {
    const State empty{Order::worst, std::numeric_limits<int64_t>::max()};
    for (int64_t i = 0; i < count; ++i) store(states + i * sizeof(State), empty);
  }

  static void merge(std::byte* states, const std::byte* others, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      offer(states + i * sizeof(State), load<State>(others + i * sizeof(State)));
    }
  }

  static int64_t apply(State state) { return state.position; }

  static Reducer reducer(Kernel across, Kernel down) {
    return {sizeof(State), start, across, down, merge, scalar_loop<Contest, State, 1>};
  }
};

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

/// Chooses a loop for each operation and dtype that has a definition on vectors.
#pragma once

#include "backend/cpu/steps/loops.h"
#include "backend/cpu/steps/scalar_loop.h"
#include "backend/cpu/steps/table.h"
#include "ops/elementwise/definition.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

template <class Definition, class X>
auto loops_for() {
  if constexpr (Definition::arity == 1) {
    return Loops<Definition, X>();
  } else if constexpr (Definition::arity == 2) {
    return Loops<Definition, X, X>();
  } else if constexpr (Definition::info.types == TypeRule::select) {
    return Loops<Definition, simd::TruthOf<X>, X, X>();
  } else {
    return Loops<Definition, X, X, X>();
  }
}

/// Divides by multiplying where a repeated divisor has a row long enough to repay preparing it.
template <class Definition, class T>
void integer_division(const Tile* tiles, int64_t rows, int64_t columns) {
  constexpr int64_t shortest_row = 8;
  if (tiles[2].stride != 0 || columns < shortest_row) {
    return scalar_loop<Definition, T, 2>(tiles, rows, columns);
  }
  using Division = Loops<Definition, Lanes<T>, simd::Divisor<Lanes<T>>>;
  Division::template run<WalkCompact, Stride::item, Stride::zero>(tiles, rows, columns);
}

template <class Definition, class X>
concept TakesDivisor = requires(X x, simd::Divisor<X> divisor) { Definition::apply(x, divisor); };

template <class Definition, class T>
constexpr Kernel vector_kernel() {
  using X = ops::VectorOf<T>;
  if constexpr (Definition::signless && std::signed_integral<T>) {
    return vector_kernel<Definition, std::make_unsigned_t<T>>();
  } else if constexpr (ops::Takes<Definition, X>) {
    using Chosen = decltype(loops_for<Definition, X>());
    constexpr bool common =
        std::floating_point<T> || (Definition::signless && std::integral<T> && sizeof(T) == 8);
    if constexpr (Definition::hot && common) {
      return Chosen::unrolled;
    } else if constexpr (Definition::info.cost > Cost::division) {
      return Chosen::compact;
    } else {
      return Chosen::generic;
    }
  } else if constexpr (TakesDivisor<Definition, X>) {
    return integer_division<Definition, T>;
  } else {
    return nullptr;
  }
}

template <class Definition, class... Types>
void add_definition(StepTable& table, ops::List<Types...> /*types*/) {
  table.set_elementwise(Definition::info.name, {vector_kernel<Definition, Types>()...});
}

template <class... Definitions>
void add_family(StepTable& table, ops::List<Definitions...> /*family*/) {
  (add_definition<Definitions>(table, ops::Types()), ...);
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

/// The loop that turns a function of single values into a kernel.
#pragma once

#include "backend/cpu/kernels.h"
#include "backend/cpu/steps/memory.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

inline std::byte* element(const Tile& tile, int64_t row, int64_t column) {
  return tile.data + row * tile.pitch + column * tile.stride;
}

/// Runs `Step::apply` on `arity` values of `T`, with any strides.
template <class Step, class T, int arity>
void scalar_loop(const Tile* tiles, int64_t rows, int64_t columns) {
  const auto run = [=](Tile out, auto... inputs) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        store(element(out, row, column), Step::apply(load<T>(element(inputs, row, column))...));
      }
    }
  };
  [&]<int... input>(std::integer_sequence<int, input...>) {
    run(tiles[0], tiles[1 + input]...);
  }(std::make_integer_sequence<int, arity>());
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

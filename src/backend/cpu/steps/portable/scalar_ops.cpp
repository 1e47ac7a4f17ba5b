/// Operations that are defined on single values, and float16's, which run in float32.
#include <algorithm>

#include "backend/cpu/steps/scalar_loop.h"
#include "backend/cpu/steps/table.h"
#include "ops/elementwise/all.h"

namespace plait::cpu::portable {
namespace {

constexpr int64_t block_size = 256;

/// Widens a block of each input, runs the float32 kernel, and narrows its result.
void run_widened(const Op& op, const Tile* tiles, int64_t rows, int64_t columns) {
  const Kernel widen = cast_kernel(DType::float16, DType::float32);
  const Kernel narrow = cast_kernel(DType::float32, DType::float16);
  const Kernel kernel = elementwise_kernel(op, DType::float32);
  const bool gives_half = op.kernel_types[index_of(DType::float16)]->result == DType::float16;
  alignas(64) std::array<std::array<std::byte, block_size * sizeof(float)>, 1 + max_arity> buffers;

  const auto run_block = [&](int64_t top, int64_t left, int64_t height, int64_t width) {
    std::array<Tile, 1 + max_arity> halves{};
    std::array<Tile, 1 + max_arity> floats{};
    for (int i = 0; i <= op.arity; ++i) {
      const Tile& tile = tiles[i];
      halves[i] = floats[i] = {element(tile, top, left), tile.stride, tile.pitch};
      if (i == 0 ? !gives_half : i <= op.typed_input()) continue;
      floats[i] = {buffers[i].data(), sizeof(float), width * size_of<float>};
      if (i == 0) continue;
      widen(std::array{floats[i], halves[i]}.data(), height, tile.stride == 0 ? 1 : width);
      if (tile.stride == 0) floats[i].stride = 0;
    }
    kernel(floats.data(), height, width);
    if (gives_half) narrow(std::array{halves[0], floats[0]}.data(), height, width);
  };

  const int64_t width = std::min(columns, block_size);
  const int64_t height = block_size / width;
  for (int64_t top = 0; top < rows; top += height) {
    for (int64_t left = 0; left < columns; left += width) {
      run_block(top, left, std::min(height, rows - top), std::min(width, columns - left));
    }
  }
}

template <class Definition>
void half_kernel(const Tile* tiles, int64_t rows, int64_t columns) {
  static const Op& op = op_named(Definition::info.name);
  run_widened(op, tiles, rows, columns);
}

template <class Definition, class T>
constexpr Kernel scalar_kernel() {
  if constexpr (ops::Takes<Definition, T>) {
    return scalar_loop<Definition, T, Definition::arity>;
  } else if constexpr (std::is_same_v<T, Float16> &&
                       (ops::Takes<Definition, float> || ops::Takes<Definition, Lanes<float>>)) {
    return half_kernel<Definition>;
  } else {
    return nullptr;
  }
}

template <class Definition, class... Types>
void add_definition(StepTable& table, ops::List<Types...> /*types*/) {
  table.set_elementwise(Definition::info.name, {scalar_kernel<Definition, Types>()...});
}

}  // namespace

void add_scalar_ops(StepTable& table) {
  ops::for_each_definition(
      [&]<class Definition>(Definition) { add_definition<Definition>(table, ops::Types()); });
}

}  // namespace plait::cpu::portable

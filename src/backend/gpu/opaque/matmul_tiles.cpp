/// A product of any type and strides, through shared memory.
#include <cstdlib>

#include "backend/gpu/opaque/matmul.h"
#include "backend/gpu/opaque/nest.h"
#include "base/text.h"

namespace plait::gpu {
namespace {

/// Each thread keeps a square of this side in registers, so it multiplies each factor this often.
constexpr int thread_side = 4;

/// The threads along a block's side, if the device allows as many.
constexpr int widest_block = 16;

/// The depth that a block takes in one round. Both factors' parts fit in 32 KiB of shared memory.
int round_for(DType dtype) { return dtype == DType::complex128 ? 8 : 16; }

constexpr std::string_view tiles_source = R"(
#define TILE (SIDE * EACH)
#define PITCH (TILE + 1)

// Adjacent threads take elements that are near in memory. Zeros pad both factors alike.
FUNCTION void fetch(IN_SHARED Element* part, GLOBAL const uint8_t* first, int64_t lines,
                    int64_t depth, int64_t line_step, int64_t depth_step, int64_t along_depth) {
  for (int index = THREAD_X; index < TILE * ROUND; index += BLOCK) {
    const int line = along_depth ? index / ROUND : index % TILE;
    const int k = along_depth ? index % ROUND : index / TILE;
    Element x = ZERO;
    if (line < lines && k < depth) x = load(first + line * line_step + k * depth_step);
    part[k * PITCH + line] = x;
  }
}

KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* c, GLOBAL const uint8_t* a,
                 GLOBAL const uint8_t* b, int64_t rows, int64_t columns, int64_t depth,
                 int64_t c_down, int64_t c_across, int64_t a_down, int64_t a_across,
                 int64_t b_down, int64_t b_across, int64_t a_along_depth, int64_t b_along_depth) {
  SHARED Element left[ROUND * PITCH];
  SHARED Element right[ROUND * PITCH];
  const Places at = locate(nest, block_index(nest));
  const int64_t height = rows - at.of[3], width = columns - at.of[4];
  const int top = THREAD_X / SIDE, first = THREAD_X % SIDE;
  Element sums[EACH * EACH];
  UNROLL for (int i = 0; i < EACH * EACH; ++i) sums[i] = ZERO;

  for (int64_t done = 0; done < depth; done += ROUND) {
    const int64_t rest = depth - done;
    fetch(left, a + at.of[1] + done * a_across, height, rest, a_down, a_across, a_along_depth);
    fetch(right, b + at.of[2] + done * b_down, width, rest, b_across, b_down, b_along_depth);
    BARRIER();
    for (int k = 0; k < ROUND; ++k) {
      UNROLL for (int i = 0; i < EACH * EACH; ++i) {
        sums[i] = MULTIPLY_ADD(left[k * PITCH + top + i / EACH * SIDE],
                               right[k * PITCH + first + i % EACH * SIDE], sums[i]);
      }
    }
    BARRIER();
  }
  UNROLL for (int i = 0; i < EACH * EACH; ++i) {
    const int row = top + i / EACH * SIDE, column = first + i % EACH * SIDE;
    if (row < height && column < width) {
      store(c + at.of[0] + row * c_down + column * c_across, sums[i]);
    }
  }
}
)";

int block_side(const Traits& traits) {
  int side = widest_block;
  while (side * side > traits.max_block_threads) side /= 2;
  return side;
}

NestKernel kernel_for(const Stacks& stacks, const Traits& traits) {
  const DType dtype = stacks.c.dtype;
  const int side = block_side(traits);
  return {.name = "tiled product",
          .text = tiles_source,
          .dtype = dtype,
          .definitions =
              concat("#define SIDE ", side, "\n#define EACH ", thread_side, "\n#define ROUND ",
                     round_for(dtype), "\n#define MULTIPLY_ADD(x, y, sum) ",
                     is_floating(dtype) ? "fma(x, y, sum)\n" : "add(sum, multiply(x, y))\n"),
          .computed = stacks.sum_type(),
          .threads = side * side,
          .has_block_per_index = true};
}

}  // namespace

int64_t tile_side(const Traits& traits) { return int64_t{thread_side} * block_side(traits); }

void multiply_in_tiles(Gpu& gpu, const Stacks& stacks) {
  const auto& [c, a, b] = stacks;
  const int down = stacks.row_axis();
  const int across = stacks.column_axis();
  const int64_t side = tile_side(gpu.traits());
  const auto tiles_of = [&](const Operand& operand, int64_t row_step, int64_t column_step) {
    return operand.with_axis(down, divide_up(stacks.rows(), side), side * row_step)
        .with_axis(across, divide_up(stacks.columns(), side), side * column_step);
  };
  const Operand tiles = tiles_of(c, c.stride(down), c.stride(across));
  launch_nest(
      gpu, kernel_for(stacks, gpu.traits()),
      {tiles, tiles_of(a, a.stride(down), 0), tiles_of(b, 0, b.stride(across)),
       Operand::counter(tiles.shape(), down, side), Operand::counter(tiles.shape(), across, side)},
      {stacks.rows(), stacks.columns(), stacks.depth(), c.stride(down), c.stride(across),
       a.stride(down), a.stride(across), b.stride(down), b.stride(across),
       std::abs(a.stride(across)) < std::abs(a.stride(down)),
       std::abs(b.stride(down)) < std::abs(b.stride(across))});
}

}  // namespace plait::gpu

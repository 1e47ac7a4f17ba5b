#include "backend/gpu/opaque/nest.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "backend/gpu/dialect.h"
#include "backend/gpu/elements/elements.h"
#include "backend/gpu/opaque/formula.h"
#include "base/error.h"

namespace plait::gpu {
namespace {

constexpr int max_operands = 5;

/// A nest that has more axes than this, once they are merged, takes several launches.
constexpr int max_rank = 6;

/// Some drivers count a launch's threads in 32 bits.
constexpr int64_t max_threads = int64_t{1} << 30;

using Places = std::array<int64_t, max_operands>;

struct Axis {
  int64_t extent = 1;
  Places strides = {};
};

/// As the kernels declare it.
struct Nest {
  int64_t begin = 0, end = 0, rank = 0;
  Places starts = {};
  std::array<Axis, max_rank> axes = {};  ///< Fastest first.
};

constexpr std::string_view nest_source = R"(
typedef struct { int64_t of[OPERANDS]; } Places;
typedef struct { int64_t extent; Places strides; } Axis;
typedef struct { int64_t begin, end, rank; Places starts; Axis axes[RANK]; } Nest;

#define thread_index(nest) (nest.begin + (int64_t)BLOCK_X * BLOCK + THREAD_X)
#define block_index(nest) (nest.begin + BLOCK_X)

FUNCTION int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
FUNCTION Element load(GLOBAL const uint8_t* place) { return widen(*(GLOBAL const Stored*)place); }
FUNCTION void store(GLOBAL uint8_t* place, Element x) { *(GLOBAL Stored*)place = narrow(x); }

FUNCTION Places locate(const Nest nest, int64_t index) {
  Places at = nest.starts;
  UNROLL for (int axis = 0; axis < RANK; ++axis) {
    if (axis < nest.rank) {
      const int64_t rest = axis + 1 < nest.rank ? index / nest.axes[axis].extent : 0;
      const int64_t steps = index - rest * nest.axes[axis].extent;
      UNROLL for (int i = 0; i < OPERANDS; ++i) at.of[i] += steps * nest.axes[axis].strides.of[i];
      index = rest;
    }
  }
  return at;
}
)";

std::string element_source(Dialect dialect, DType stored, DType computed) {
  ElementSource elements(dialect);
  Source source;
  source.line("typedef ", elements.stored_type(stored), " Stored;");
  source.line("typedef ", elements.computed_type(computed), " Element;");
  source.line("#define ZERO (", elements.constant(computed, 0), ")");
  source.line("FUNCTION Element widen(Stored x) { return ",
              elements.cast(stored, computed, elements.from_stored(stored, "x")), "; }");
  source.line("FUNCTION Stored narrow(Element x) { return ",
              elements.to_stored(stored, elements.cast(computed, stored, "x")), "; }");
  const std::array<std::string, 2> operands{"x", "y"};
  for (const Op* operation : {&op<"add">(), &op<"multiply">()}) {
    source.line("FUNCTION Element ", operation->name, "(Element x, Element y) { return ",
                elements.expression(op_for(*operation, computed), computed, computed, operands),
                "; }");
  }
  return elements.definitions() + source.text();
}

const Kernel& compile(Gpu& gpu, const NestKernel& kernel, int threads) {
  const std::string key = concat("opaque ", kernel.name, " ", kernel.dtype, " ", kernel.computed,
                                 " ", threads, kernel.definitions);
  return gpu.kernel(key, [&] {
    const Dialect dialect = gpu.traits().dialect;
    return concat(prelude(dialect), element_source(dialect, kernel.dtype, kernel.computed),
                  "#define BLOCK ", threads, "\n#define OPERANDS ", max_operands, "\n#define RANK ",
                  max_rank, "\n", nest_source, kernel.definitions, kernel.text);
  });
}

bool continues(const Axis& outer, const Axis& inner) {
  return std::ranges::equal(outer.strides, inner.strides,
                            [&](int64_t far, int64_t near) { return far == near * inner.extent; });
}

/// Slowest first, as the operands lie in memory, and merged where they can be.
std::vector<Axis> arrange_axes(std::span<const Operand> operands) {
  std::vector<const Layout*> layouts;
  for (const Operand& operand : operands) {
    if (operand.buffer) layouts.push_back(&operand.layout);
  }
  std::vector<Axis> axes;
  for (const int64_t index : agreed_order(layouts)) {
    Axis axis{operands[0].shape()[index]};
    if (axis.extent == 1) continue;
    std::ranges::transform(operands, axis.strides.begin(),
                           [&](const Operand& operand) { return operand.layout.strides[index]; });
    if (!axes.empty() && continues(axes.back(), axis)) {
      axis.extent *= axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  return axes;
}

/// Calls `launch` on nests of at most `most` indices, which cover the axes once.
void for_each_nest(std::span<const Axis> axes, Places starts, int64_t most,
                   FunctionRef<void(const Nest&)> launch) {
  if (axes.size() > max_rank) {
    for (int64_t index = 0; index < axes[0].extent; ++index) {
      for_each_nest(axes.subspan(1), starts, most, launch);
      std::ranges::transform(starts, axes[0].strides, starts.begin(), std::plus());
    }
    return;
  }
  Nest nest{.rank = std::ssize(axes), .starts = starts};
  std::ranges::reverse_copy(axes, nest.axes.begin());
  int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  for (; nest.begin < count; nest.begin = nest.end) {
    nest.end = std::min(nest.begin + most, count);
    launch(nest);
  }
}

}  // namespace

void launch_nest(Gpu& gpu, const NestKernel& kernel, std::initializer_list<Operand> operands,
                 std::initializer_list<int64_t> numbers) {
  PLAIT_INVARIANT(operands.size() <= max_operands);
  const int threads = std::min(kernel.threads, gpu.traits().max_block_threads);
  const Kernel& code = compile(gpu, kernel, threads);

  Places starts = {};
  std::ranges::transform(operands, starts.begin(),
                         [](const Operand& operand) { return operand.layout.offset; });
  const int64_t per_block = kernel.has_block_per_index ? 1 : threads;
  const int64_t most = max_threads / threads * per_block;
  for_each_nest(arrange_axes(operands), starts, most, [&](const Nest& nest) {
    Arguments arguments;
    arguments.add(nest);
    for (const Operand& operand : operands) {
      if (operand.buffer) arguments.add_buffer(*operand.buffer);
    }
    for (const int64_t number : numbers) arguments.add(number);
    const int64_t blocks = divide_up(nest.end - nest.begin, per_block);
    gpu.launch(code, {.blocks = {blocks, 1, 1}, .threads = {threads, 1, 1}}, arguments);
  });
}

}  // namespace plait::gpu

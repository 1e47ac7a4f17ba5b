#include "backend/gpu/opaque/scatter.h"

#include <algorithm>
#include <utility>

#include "backend/gpu/opaque/formula.h"
#include "backend/gpu/opaque/nest.h"
#include "backend/gpu/opaque/sorted_scatter.h"

namespace plait::gpu {
namespace {

/// One thread ends a line this long in less time than sorting it would take.
constexpr int64_t longest_unsorted_line = 64;

/// With fewer threads than this, each adding into bins of its own, sorting is quicker.
constexpr int64_t fewest_binning_threads = 4096;

/// Each thread takes every `walkers`-th value of a line, in turn.
constexpr std::string_view walk_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* target, GLOBAL const uint8_t* positions,
                 GLOBAL const uint8_t* values, int64_t length, int64_t walkers, int64_t target_step,
                 int64_t position_step, int64_t value_step) {
  if (thread_index(nest) >= nest.end) return;
  const Places at = locate(nest, thread_index(nest));
  for (int64_t k = 0; at.of[3] + k < length; k += walkers) {
    const int64_t position = *(GLOBAL const int64_t*)(positions + at.of[1] + k * position_step);
    update(target + at.of[0] + position * target_step, load(values + at.of[2] + k * value_step));
  }
}
)";

constexpr std::string_view by_storing = "#define update store\n";
constexpr std::string_view by_adding =
    "#define update(place, x) store(place, add(load(place), x))\n";

/// OpenCL 1.2 promises no wider atomics than 32 bits. Whoever wraps the low word carries one.
constexpr std::string_view by_adding_atomically = R"(
FUNCTION void update(GLOBAL uint8_t* place, Element x) {
  GLOBAL uint32_t* const words = (GLOBAL uint32_t*)place;
#if IS_CUDA
  if (sizeof(Element) == 4) atomicAdd(words, (uint32_t)x);
  if (sizeof(Element) == 8) atomicAdd((unsigned long long*)place, (unsigned long long)x);
#else
  const uint32_t low = (uint32_t)x;
  const uint32_t carry = atomic_add(words, low) + low < low;
  const uint32_t high = (uint32_t)((uint64_t)x >> 32) + carry;
  if (sizeof(Element) == 8 && high != 0) atomic_add(words + 1, high);
#endif
}
)";

/// Shares each line among `walkers` threads, whose targets lie `spacing` bytes apart.
void walk(Gpu& gpu, const Scatter& work, std::string_view update, int64_t walkers,
          int64_t spacing = 0) {
  const auto& [target, positions, values, axis] = work;
  const Operand targets = target.with_axis(axis, walkers, spacing);
  launch_nest(
      gpu, {"walk", walk_source, target.dtype, std::string(update)},
      {targets, positions.with_axis(axis, walkers, positions.stride(axis)),
       values.with_axis(axis, walkers, values.stride(axis)),
       Operand::counter(targets.shape(), axis)},
      {work.length(), walkers, target.stride(axis), positions.stride(axis), values.stride(axis)});
}

bool suits_a_thread_per_line(const Scatter& work) {
  return work.length() <= longest_unsorted_line || work.lines() >= enough_threads;
}

/// Integers have the same sum in any order.
bool has_atomics(DType dtype) { return is_integer(dtype) && itemsize(dtype) >= 4; }

/// Gives each of `walkers` threads a line of bins for itself, and then adds those up.
void add_through_bins(Gpu& gpu, const Scatter& work, int64_t walkers) {
  const DType dtype = work.target.dtype;
  const int last = work.target.layout.ndim();
  const Operand target = work.target.with_new_axis(last, walkers, 0);
  Dims order = stride_order(work.target.layout);
  order.insert(0, last);
  const Operand bins =
      Operand::allocated(gpu, packed_layout(target.shape(), itemsize(dtype), order), dtype);
  fill_with_zeros(gpu, bins);

  Scatter first = work;
  first.target = bins;
  first.target.layout.shape.pop_back();
  first.target.layout.strides.pop_back();
  walk(gpu, first, by_adding, walkers, bins.stride(last));

  Formula formula(target.shape(), axis_bit(last));
  const int total = formula.sum(formula.load(bins));
  formula.store(formula.apply(op<"add">(), {formula.load(target), total}), target);
  std::move(formula).run(gpu);
}

}  // namespace

void scatter(Gpu& gpu, const Scatter& work) {
  // If a line's values are all one, it can't matter which of them stays.
  if (work.values.stride(work.axis) == 0) return walk(gpu, work, by_storing, work.length());
  suits_a_thread_per_line(work) ? walk(gpu, work, by_storing, 1) : scatter_sorted(gpu, work);
}

void scatter_add(Gpu& gpu, const Scatter& work) {
  if (has_atomics(work.target.dtype)) return walk(gpu, work, by_adding_atomically, work.length());
  if (suits_a_thread_per_line(work)) return walk(gpu, work, by_adding, 1);

  // There are never more bins than values.
  const int64_t share = std::max(work.target.extent(work.axis), longest_unsorted_line);
  const int64_t walkers = std::min(work.length() / share, ample_threads / work.lines());
  const bool suits_bins = walkers > 1 && walkers * work.lines() >= fewest_binning_threads &&
                          work.target.layout.ndim() < max_ndim;
  suits_bins ? add_through_bins(gpu, work, walkers) : scatter_add_sorted(gpu, work);
}

}  // namespace plait::gpu

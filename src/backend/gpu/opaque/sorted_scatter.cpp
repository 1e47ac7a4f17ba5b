#include "backend/gpu/opaque/sorted_scatter.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "backend/gpu/opaque/formula.h"
#include "backend/gpu/opaque/nest.h"

namespace plait::gpu {
namespace {

/// The runs that one pass merges. With more, the searches would cost more than the passes saved.
constexpr int64_t ways = 4;

/// Merges sorted runs of distinct keys. Each key's place follows from a search of the other runs.
constexpr std::string_view merge_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* merged, GLOBAL const uint8_t* runs,
                 int64_t length, int64_t run, int64_t merged_run) {
  if (thread_index(nest) >= nest.end) return;
  const Places at = locate(nest, thread_index(nest));
  GLOBAL const int64_t* const keys = (GLOBAL const int64_t*)(runs + at.of[1]);
  const int64_t k = at.of[2], key = keys[k], own = k & -run, first = k & -merged_run;
  int64_t place = first + k - own;
  for (int64_t start = first; start < least(first + merged_run, length); start += run) {
    int64_t low = start, high = start == own ? start : least(start + run, length);
    while (low < high) {
      const int64_t middle = (low + high) >> 1;
      if (keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    place += low - start;
  }
  ((GLOBAL int64_t*)(merged + at.of[0]))[place] = key;
}
)";

/// What the kernels below share. A key has a position above `shift` bits, and a value's index
/// below.
constexpr std::string_view key_source = R"(
#define position(k) (((GLOBAL const int64_t*)(keys + at.of[1]))[k] >> shift)
#define index(k) (((GLOBAL const int64_t*)(keys + at.of[1]))[k] & (((int64_t)1 << shift) - 1))
#define value(k) load(values + at.of[2] + index(k) * value_step)
)";

constexpr std::string_view put_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* target, GLOBAL const uint8_t* keys,
                 GLOBAL const uint8_t* values, int64_t length, int64_t shift, int64_t value_step,
                 int64_t target_step) {
  if (thread_index(nest) >= nest.end) return;
  const Places at = locate(nest, thread_index(nest));
  const int64_t k = at.of[3];
  if (k + 1 < length && position(k + 1) == position(k)) return;
  store(target + at.of[0] + position(k) * target_step, value(k));
}
)";

/// For each chunk that starts within a run, the sum of that run's values in the chunk.
constexpr std::string_view carry_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* carries, GLOBAL const uint8_t* keys,
                 GLOBAL const uint8_t* values, int64_t length, int64_t shift, int64_t value_step,
                 int64_t chunk) {
  if (thread_index(nest) >= nest.end) return;
  const Places at = locate(nest, thread_index(nest));
  const int64_t first = at.of[3], own = position(first), end = least(first + chunk, length);
  if (first == 0 || position(first - 1) != own) return;
  Element total = value(first);
  for (int64_t k = first + 1; k < end && position(k) == own; ++k) total = add(total, value(k));
  store(carries + at.of[0], total);
}
)";

/// The first thread of a run adds its values up to the end of its chunk, and then the carries.
constexpr std::string_view add_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* target, GLOBAL const uint8_t* keys,
                 GLOBAL const uint8_t* values, GLOBAL const uint8_t* carries, int64_t length,
                 int64_t shift, int64_t value_step, int64_t target_step, int64_t chunk,
                 int64_t carry_step) {
  if (thread_index(nest) >= nest.end) return;
  const Places at = locate(nest, thread_index(nest));
  const int64_t first = at.of[4], own = position(first);
  if (first > 0 && position(first - 1) == own) return;
  GLOBAL uint8_t* const place = target + at.of[0] + own * target_step;
  const int64_t end = least((first & -chunk) + chunk, length);
  Element total = load(place);
  for (int64_t k = first; k < end && position(k) == own; ++k) total = add(total, value(k));
  for (int64_t k = end; k < length && position(k) == own; k += chunk) {
    total = add(total, load(carries + at.of[3] + k / chunk * carry_step));
  }
  store(place, total);
}
)";

int64_t bits_for(int64_t count) { return std::bit_width(static_cast<uint64_t>(count - 1)); }

/// Lines of keys, in order. Lines that share their positions, as an embedding's do, share these.
Operand sorted_keys(Gpu& gpu, const Scatter& work) {
  const int axis = work.axis;
  const int64_t length = work.length();
  Operand positions = work.positions;
  positions.layout = without_repeats(positions.layout);
  positions.layout.shape[axis] = length;
  const Dims& shape = positions.shape();

  Dims order;
  for (int other = 0; other < shape.size(); ++other) {
    if (other != axis) order.push_back(other);
  }
  order.push_back(axis);
  const Layout layout = packed_layout(shape, itemsize(DType::int64), order);
  Operand keys = Operand::allocated(gpu, layout, DType::int64);
  Operand spare = Operand::allocated(gpu, layout, DType::int64);
  const Operand indices = Operand::counter(shape, axis);

  Formula formula(shape);
  const int shifted = formula.apply(op<"left_shift">(),
                                    {formula.load(positions), formula.number(bits_for(length))});
  formula.store(formula.apply(op<"add">(), {shifted, formula.load(indices)}), keys);
  std::move(formula).run(gpu);

  for (int64_t run = 1; run < length; run *= ways) {
    launch_nest(gpu, {"merge", merge_source, DType::int64},
                {spare.with_axis(axis, length, 0), keys.with_axis(axis, length, 0), indices},
                {length, run, ways * run});
    std::swap(keys, spare);
  }
  return keys.broadcast_to(work.values.shape());
}

void put_runs(Gpu& gpu, const Scatter& work, const Operand& keys) {
  const auto& [target, positions, values, axis] = work;
  const int64_t length = work.length();
  launch_nest(gpu, {"put runs", put_source, target.dtype, std::string(key_source)},
              {target.with_axis(axis, length, 0), keys.with_axis(axis, length, 0),
               values.with_axis(axis, length, 0), Operand::counter(values.shape(), axis)},
              {length, bits_for(length), values.stride(axis), target.stride(axis)});
}

void add_runs(Gpu& gpu, const Scatter& work, const Operand& keys) {
  const auto& [target, positions, values, axis] = work;
  const DType dtype = target.dtype;
  const int64_t length = work.length();
  const int64_t shift = bits_for(length);

  // Chunks of about the square root of the length leave no thread more than twice that to add.
  const int64_t chunk = int64_t{1} << (shift + 1) / 2;
  const int64_t chunks = divide_up(length, chunk);
  const Operand starts = values.with_axis(axis, chunks, 0);
  const Operand carries = Operand::allocated(
      gpu, packed_layout(starts.shape(), itemsize(dtype), stride_order(values.layout)), dtype);
  launch_nest(gpu, {"carry runs", carry_source, dtype, std::string(key_source)},
              {carries, keys.with_axis(axis, chunks, 0), starts,
               Operand::counter(starts.shape(), axis, chunk)},
              {length, shift, values.stride(axis), chunk});
  launch_nest(
      gpu, {"add runs", add_source, dtype, std::string(key_source)},
      {target.with_axis(axis, length, 0), keys.with_axis(axis, length, 0),
       values.with_axis(axis, length, 0), carries.with_axis(axis, length, 0),
       Operand::counter(values.shape(), axis)},
      {length, shift, values.stride(axis), target.stride(axis), chunk, carries.stride(axis)});
}

/// Takes the lines in pieces, if a position and an index would not fit in one key otherwise.
void sort_and_write(Gpu& gpu, const Scatter& work, decltype(put_runs)* write) {
  const int axis = work.axis;
  const int64_t spare_bits =
      std::numeric_limits<int64_t>::digits - 1 - bits_for(work.target.extent(axis));
  const int64_t longest = int64_t{1} << spare_bits;
  for (int64_t first = 0; first < work.length(); first += longest) {
    const auto piece_of = [&](const Operand& lines) {
      return lines.with_axis(axis, std::min(longest, work.length() - first), lines.stride(axis),
                             first);
    };
    const Scatter piece{work.target, piece_of(work.positions), piece_of(work.values), axis};
    write(gpu, piece, sorted_keys(gpu, piece));
  }
}

}  // namespace

void scatter_sorted(Gpu& gpu, const Scatter& work) { sort_and_write(gpu, work, put_runs); }
void scatter_add_sorted(Gpu& gpu, const Scatter& work) { sort_and_write(gpu, work, add_runs); }

}  // namespace plait::gpu

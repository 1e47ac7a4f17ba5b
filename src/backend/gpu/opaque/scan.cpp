#include "backend/gpu/opaque/scan.h"

#include <algorithm>
#include <cstdlib>

#include "backend/gpu/opaque/nest.h"
#include "base/text.h"

namespace plait::gpu {
namespace {

/// One thread ends a line this long in less time than two more launches take.
constexpr int64_t longest_whole_line = 256;

constexpr int64_t shortest_chunk = 32;

/// The terms that a thread takes in one round. The whole block's fit in 32 KiB of shared memory.
int width_for(DType dtype) { return dtype == DType::complex128 ? 8 : 16; }

/// Each thread scans one chunk. If the scan `is_final`, it goes on from the `earlier` chunks' total
/// and stores every result; otherwise it stores only its own total.
///
/// Terms pass through shared memory, so that adjacent threads can touch adjacent elements even if
/// those lie `along` one chunk. There is no identity, which would not leave every value as it is.
constexpr std::string_view scan_source = R"(
KERNEL_OF(BLOCK)(const Nest nest, GLOBAL uint8_t* results, GLOBAL const uint8_t* terms,
                 GLOBAL const uint8_t* earlier, int64_t length, int64_t chunk, int64_t result_step,
                 int64_t term_step, int64_t is_final, int64_t along) {
  SHARED Element tile[BLOCK][WIDTH + 1];
  SHARED int64_t result_at[BLOCK];
  SHARED int64_t term_at[BLOCK];
  SHARED int64_t counts[BLOCK];
  const int self = THREAD_X;
  const Places at = locate(nest, least(thread_index(nest), nest.end - 1));
  const int64_t count = thread_index(nest) < nest.end ? least(chunk, length - at.of[3]) : 0;
  result_at[self] = at.of[0];
  term_at[self] = at.of[1];
  counts[self] = count;
  int has_total = is_final && at.of[3] > 0;
  Element total = ZERO;
  if (has_total) total = load(earlier + at.of[2]);

  for (int64_t done = 0; done < chunk; done += WIDTH) {
    BARRIER();
    for (int turn = 0; turn < WIDTH; ++turn) {
      const int owner = along ? (turn * BLOCK + self) / WIDTH : self;
      const int item = along ? (turn * BLOCK + self) % WIDTH : turn;
      if (done + item < counts[owner]) {
        tile[owner][item] = load(terms + term_at[owner] + (done + item) * term_step);
      }
    }
    BARRIER();
    for (int item = 0; item < WIDTH && done + item < count; ++item) {
      if (has_total) tile[self][item] = COMBINE(total, tile[self][item]);
      total = tile[self][item];
      has_total = 1;
    }
    BARRIER();
    for (int turn = 0; turn < WIDTH; ++turn) {
      const int owner = along ? (turn * BLOCK + self) / WIDTH : self;
      const int item = along ? (turn * BLOCK + self) % WIDTH : turn;
      if (is_final && done + item < counts[owner]) {
        store(results + result_at[owner] + (done + item) * result_step, tile[owner][item]);
      }
    }
  }
  if (!is_final && count > 0) store(results + at.of[0], total);
}
)";

int64_t chunk_for(int64_t length, int64_t lines) {
  if (length <= longest_whole_line || lines >= enough_threads) return length;
  return shortest_chunk * divide_up(length, shortest_chunk * (ample_threads / lines));
}

bool is_innermost(const Operand& operand, int axis) {
  for (int other = 0; other < operand.layout.ndim(); ++other) {
    const bool is_nearer = std::abs(operand.stride(other)) < std::abs(operand.stride(axis));
    if (is_nearer && operand.extent(other) > 1) return false;
  }
  return true;
}

}  // namespace

void scan(Gpu& gpu, const Op& combine, const Operand& result, const Operand& terms, int axis) {
  const DType dtype = result.dtype;
  const NestKernel kernel{
      "scan", scan_source, dtype,
      concat("#define COMBINE ", combine.name, "\n#define WIDTH ", width_for(dtype), "\n")};
  const int64_t length = result.extent(axis);
  // A chunk's own product may overflow where the running one, which has met a zero, would not.
  const bool keeps_order = &combine == &op<"multiply">() && is_inexact(dtype);
  const int64_t chunk = keeps_order ? length : chunk_for(length, result.layout.size() / length);
  const int64_t chunks = divide_up(length, chunk);
  const Operand starts = result.with_axis(axis, chunks, chunk * result.stride(axis));
  const auto scan_chunks = [&](const Operand& to, const Operand& earlier, bool is_final) {
    launch_nest(gpu, kernel,
                {to, terms.with_axis(axis, chunks, chunk * terms.stride(axis)), earlier,
                 Operand::counter(starts.shape(), axis, chunk)},
                {length, chunk, result.stride(axis), terms.stride(axis), is_final,
                 is_innermost(result, axis)});
  };
  if (chunks == 1) return scan_chunks(starts, starts, true);

  const Layout layout = packed_layout(starts.shape(), itemsize(dtype), stride_order(result.layout));
  const Operand totals = Operand::allocated(gpu, layout, dtype);
  const Operand running = Operand::allocated(gpu, layout, dtype);
  scan_chunks(totals, totals, false);
  scan(gpu, combine, running, totals, axis);
  scan_chunks(starts, running.with_axis(axis, chunks, running.stride(axis), -1), true);
}

}  // namespace plait::gpu

#include "backend/cpu/lines.h"

#include <algorithm>

#include "base/host.h"
#include "base/rounding.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// With fewer lines than this for each, some threads would long be idle at the end.
constexpr int64_t lines_per_worker = 4;

void for_each_run(int64_t total, int64_t length, int workers, const auto& task) {
  if (total <= length) return task(0, total);
  for_each_task(divide_up(total, length), workers, [&](int64_t index) {
    task(index * length, std::min(length, total - index * length));
  });
}

}  // namespace

void for_each_task(int64_t count, int workers, FunctionRef<void(int64_t index)> task) {
  parallel_for(count, workers, [&](int64_t index, int /*worker*/) {
    poll_interrupt();
    task(index);
  });
}

void for_each_piece(int64_t length, int workers,
                    FunctionRef<void(int64_t first, int64_t count)> pass) {
  for_each_run(length, piece_length, workers, pass);
}

void for_each_run_of_lines(const Dims& shape,
                           FunctionRef<void(int64_t first, int64_t count, int workers)> task) {
  const int64_t length = shape.back();
  const int64_t lines = element_count(shape) / length;
  const int threads = num_threads();

  // Only the calling thread can poll, so no other may be left with a long line to itself.
  const bool share_each_line =
      length > longest_task || (length > piece_length && lines < threads * lines_per_worker);
  for_each_run(
      lines, std::max<int64_t>(1, shortest_task / length), share_each_line ? 1 : threads,
      [&](int64_t first, int64_t count) { task(first, count, share_each_line ? threads : 1); });
}

}  // namespace plait::cpu

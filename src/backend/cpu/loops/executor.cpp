#include "backend/cpu/loops/executor.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "backend/cpu/loops/worker.h"
#include "base/host.h"
#include "base/rounding.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

using plan::Loop;

// A task should outweigh handing it out, and be short enough to balance and to interrupt.
constexpr double shortest_task_microseconds = 8;
constexpr double longest_task_microseconds = 2000;
constexpr int tasks_per_thread = 16;

int64_t task_count(double microseconds, int threads) {
  const double for_balance = threads == 1 ? 1 : threads * tasks_per_thread;
  const double count = std::min(microseconds / shortest_task_microseconds, for_balance);
  return static_cast<int64_t>(std::max({1.0, count, microseconds / longest_task_microseconds}));
}

void run_job(const Job& job, double microseconds) {
  const int64_t blocks = job.tiling.blocks;
  const int64_t block_tiles = job.tiling.tiles_per_block;
  const int threads = num_threads();
  const int64_t tasks = task_count(microseconds, threads);
  if (tasks == 1) return Worker(job).run_blocks(0, blocks);

  const auto share_out = [&](int64_t count, auto task) {
    parallel_for(count, threads, [&](int64_t index, int worker) {
      if (worker == 0) poll_interrupt();
      task(index);
    });
  };
  const int64_t runs_per_task = block_tiles / job.tiling.tiles_per_run * blocks / tasks;
  const auto segment_runs = std::bit_ceil(static_cast<uint64_t>(runs_per_task));
  const int64_t segment_tiles = job.tiling.tiles_per_run * static_cast<int64_t>(segment_runs);
  if (segment_tiles >= block_tiles) {
    const int64_t count = std::min(tasks, blocks);
    const auto start = [&](int64_t task) {
      return task * (blocks / count) + std::min(task, blocks % count);
    };
    return share_out(count,
                     [&](int64_t task) { Worker(job).run_blocks(start(task), start(task + 1)); });
  }

  // There are too few blocks to share out, so each is cut into segments.
  const int64_t segments = divide_up(block_tiles, segment_tiles);
  const int64_t bank_bytes = job.program.bank_bytes;
  std::vector<CacheLine> banks(blocks * segments * bank_bytes / sizeof(CacheLine));
  std::byte* const partials = banks.front().bytes.data();
  share_out(blocks * segments, [&](int64_t task) {
    const int64_t first = task % segments * segment_tiles;
    Worker(job).run_segment(task / segments * block_tiles + first,
                            std::min(segment_tiles, block_tiles - first),
                            partials + task * bank_bytes);
  });
  Worker worker(job);
  for (int64_t block = 0; block < blocks; ++block) {
    worker.join_segments(block, partials + block * segments * bank_bytes, segments);
  }
}

}  // namespace

double estimate_microseconds(const Loop& loop) {
  constexpr double microseconds_per_byte_added = 12e-6;
  constexpr double microseconds_per_call = 5e-3;
  int64_t bytes_added = 0;
  for (const plan::Step& step : loop.steps) {
    int64_t cost = step.op != nullptr ? static_cast<int64_t>(step.op->cost) : 1;
    if (step.op == nullptr) {
      const int64_t stride = loop.accesses[step.access].strides.back();
      if (stride != itemsize(step.dtype)) cost = stride == 0 ? 0 : 8;
    }
    if (step.dtype == DType::float16 || is_complex(step.dtype)) cost *= 4;
    bytes_added += cost * std::max<int64_t>(4, itemsize(step.dtype));
  }
  const double per_element = microseconds_per_byte_added * static_cast<double>(bytes_added);
  return per_element * static_cast<double>(element_count(loop.shape)) +
         microseconds_per_call * static_cast<double>(loop.steps.size());
}

void Executable::run(std::span<std::byte* const> buffers) const {
  tiers_.run(microseconds_, [&](const TiledLoop& form) {
    run_job({loop_, buffers, form.tiling, form.program}, microseconds_);
  });
}

}  // namespace plait::cpu

#include "backend/gpu/loops/schedule.h"

#include <algorithm>
#include <bit>

namespace plait::gpu {
namespace {

using plan::Loop;
using plan::Step;

/// Always the same, since some drivers compile a kernel again for each size of block.
constexpr int block_threads = 256;

constexpr int warp_threads = 32;

/// It takes about this many threads on each processor to hide the time that memory takes.
constexpr int64_t busy_threads = 1024;

/// What a thread should ask of memory before it waits for any.
constexpr int64_t bytes_in_flight = 64;

constexpr int max_width = 8;
constexpr int usual_packs = 4;

// Bounds on a tile's code, in additions, which keep compiling quick and registers enough.
constexpr int64_t usual_tile_cost = 400;
constexpr int64_t max_pack_cost = 1024;
constexpr int64_t max_unrolled_cost = 2048;
constexpr int64_t max_pack_bytes = 512;

// The packs that one lane folds in turn. Rounding errors grow with the length of such a run, and
// only with the logarithm of the number of runs.
constexpr int64_t shortest_run = 8;
constexpr int64_t longest_run = 32;

/// Runs grow longer rather than leave more partial results than this.
constexpr int64_t max_partial_results = int64_t{1} << 25;

/// Any more for joining lanes would leave room for fewer blocks.
constexpr int64_t usual_shared_bytes = 16384;

int floor_power_of_two(int64_t count, int most) {
  return static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(count, 1, most)));
}

int ceil_power_of_two(int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(count, 1, most)));
}

/// Rounds up to 1, 2, 3, 4, 6, 8, 12 and so on, which wastes little and leaves few kernels.
int round_up_coarsely(int64_t count) {
  const auto power = static_cast<int>(std::bit_ceil<uint64_t>(count));
  return count <= power / 4 * 3 ? power / 4 * 3 : power;
}

Form form_of(const Job& job) {
  if (job.loop.whole_rows) return Form::rows;
  if (job.loop.reduced == 0) return Form::elements;
  return has_axis(job.loop.reduced, job.last_axis()) ? Form::across : Form::down;
}

class Scheduler {
 public:
  Scheduler(const Job& job, const Traits& traits)
      : job_(job),
        loop_(job.loop),
        shared_bytes_(std::min(traits.shared_bytes, usual_shared_bytes)),
        accumulator_bytes_(std::max<int64_t>(accumulator_bytes(loop_), 1)),
        wanted_threads_(traits.processors * busy_threads),
        columns_(loop_.shape.back()),
        schedule_{form_of(job),
                  floor_power_of_two(shared_bytes_ / accumulator_bytes_,
                                     std::min(block_threads, traits.max_block_threads))} {
    for (const Step& step : loop_.steps) weigh(step);
  }

  Schedule run() && {
    // A loop too small to fill the device is quickest with the least for each thread to do.
    const bool is_small = element_count(loop_.shape) <= usual_packs * wanted_threads_ &&
                          (!loop_.whole_rows || columns_ <= schedule_.threads);
    if (!is_small) {
      schedule_.width = choose_width();
      schedule_.packs = loop_.whole_rows ? usual_packs : choose_packs();
    }
    if (loop_.whole_rows) share_rows();
    if (loop_.reduced != 0) share_folds();
    return schedule_;
  }

 private:
  bool is_streamed(const Step& step) const {
    return moves_elements(step) && has_axis(job_.moving_axes(step), job_.last_axis());
  }

  void weigh(const Step& step) {
    if (step.op != nullptr) {
      cost_ += std::max(static_cast<int>(step.op->cost), 1) * (is_complex(step.dtype) ? 4 : 1);
    }
    if (!is_streamed(step)) return;
    widest_ = std::max(widest_, itemsize(step.dtype));
    if (step.kind == Step::Kind::load) loaded_bytes_ += itemsize(step.dtype);
  }

  int choose_width() const {
    const int64_t size = widest_ == 0 ? itemsize(DType::float32) : widest_;
    int width = floor_power_of_two(vector_bytes / size, max_width);
    if (schedule_.form == Form::down) {
      width = floor_power_of_two(shared_bytes_ / (schedule_.threads * accumulator_bytes_), width);
    }
    // The cache gathers the pieces of a load, but those of a store each go to memory on their own.
    const auto stores_pieces = [&](const Step& step) {
      return step.kind == Step::Kind::store && !job_.moves_packs(step, width);
    };
    const bool suits =
        columns_ % width == 0 && width * cost_ <= max_pack_cost &&
        width * loaded_bytes_ <= max_pack_bytes &&
        (schedule_.form != Form::elements || std::ranges::none_of(loop_.steps, stores_pieces));
    return suits ? width : 1;
  }

  int choose_packs() const {
    const int64_t for_memory = bytes_in_flight / std::max<int64_t>(loaded_bytes_, 1);
    const int64_t for_code = usual_tile_cost / cost_;
    return floor_power_of_two(std::min(for_memory, for_code) / schedule_.width, usual_packs);
  }

  void share_rows() {
    const int64_t row_packs = columns_ / schedule_.width;
    schedule_.lanes = ceil_power_of_two(divide_up(row_packs, schedule_.packs), schedule_.threads);
    schedule_.packs = round_up_coarsely(divide_up(row_packs, schedule_.lanes));
    schedule_.unrolls = cost_ * schedule_.packs * schedule_.width <= max_unrolled_cost;
  }

  void share_folds() {
    const int64_t results = element_count(loop_.shape, ~loop_.reduced);
    int64_t length = element_count(loop_.shape, loop_.reduced);
    int64_t threads = results;  // With one lane for each fold.
    if (schedule_.form == Form::rows) {
      threads = results / columns_ * schedule_.lanes;
    } else {
      (schedule_.form == Form::across ? length : threads) /= schedule_.width;
      schedule_.lanes = choose_fold_lanes(length, threads);
      threads *= schedule_.lanes;
    }
    const int64_t turns = divide_up(length, schedule_.fold_lanes());
    if (turns > longest_run) {
      const int64_t run = std::max(turns / divide_up(wanted_threads_, threads), shortest_run);
      schedule_.parts = std::min(divide_up(turns, floor_power_of_two(run, longest_run)),
                                 divide_up(max_partial_results, results));
    }
    if (schedule_.form != Form::rows) {
      schedule_.packs = floor_power_of_two(divide_up(turns, schedule_.parts), schedule_.packs);
    }
  }

  /// Enough to read memory in whole lines, then more while runs are too long or threads too few.
  int choose_fold_lanes(int64_t length, int64_t folds) const {
    int lanes = 1;
    int most = schedule_.threads;
    if (schedule_.form == Form::across) {
      lanes = floor_power_of_two(length / usual_packs, std::min(warp_threads, most));
    } else {
      most /= ceil_power_of_two(columns_ / schedule_.width, std::min(warp_threads, most));
    }
    const auto wanted_run = [&] {
      return folds * lanes < wanted_threads_ ? shortest_run : longest_run;
    };
    while (lanes < most && length > lanes * wanted_run()) lanes *= 2;
    return lanes;
  }

  const Job& job_;
  const Loop& loop_;
  int64_t shared_bytes_;
  int64_t accumulator_bytes_;
  int64_t wanted_threads_;
  int64_t columns_;
  Schedule schedule_;

  // For one element.
  int64_t cost_ = 1;
  int64_t loaded_bytes_ = 0;
  int64_t widest_ = 0;
};

}  // namespace

Schedule choose_schedule(const Job& job, const Traits& traits) {
  return Scheduler(job, traits).run();
}

}  // namespace plait::gpu

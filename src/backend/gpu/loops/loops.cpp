#include "backend/gpu/loops/loops.h"

#include <vector>

#include "backend/gpu/loops/kernel_source.h"
#include "backend/gpu/loops/rewrites.h"

namespace plait::gpu {
namespace {

using Addresses = SmallVector<Address, 16>;

constexpr int pointer_bytes = 8;

/// Parameters that a loop's own buffers must leave, for a table and two sets of partial results.
constexpr int spare_pointers = 3;

/// The launches that do a loop's work. All that can fail is done before the first is queued.
class Launches {
 public:
  explicit Launches(Gpu& gpu) : gpu_(gpu) {}

  void add(const Job& job) {
    const Schedule schedule = choose_schedule(job, gpu_.traits());
    if (schedule.parts == 1) return add(job, schedule);
    const TwoPasses passes =
        split_folds(job.loop, schedule.parts, static_cast<int>(job.buffers.size()));
    const Addresses buffers = with_new_buffer(job, passes.bytes);
    add({passes.first, buffers}, schedule);
    add({passes.second, buffers});
  }

  /// The job's buffers, and one more that lasts as long as this does.
  Addresses with_new_buffer(const Job& job, int64_t bytes) {
    Addresses buffers(job.buffers);
    buffers.push_back({&allocate(bytes)});
    return buffers;
  }

  void queue() const {
    for (const Launch& launch : launches_) {
      gpu_.launch(launch.kernel, launch.grid, launch.arguments);
    }
  }

 private:
  struct Launch {
    const Kernel& kernel;
    Grid grid;
    Arguments arguments;
  };

  Buffer& allocate(int64_t bytes) { return *temporaries_.emplace_back(gpu_.allocate(bytes)); }

  void add(const Job& job, const Schedule& schedule) {
    Variant variant(job, schedule);
    const Numbers numbers = list_numbers(job, schedule, variant);
    SmallVector<int64_t, 64> values;
    for (const Number& number : numbers) values.push_back(number.value);
    const auto bytes = std::as_bytes(std::span<const int64_t>(values));

    Arguments arguments;
    for (const int buffer : variant.buffers()) arguments.add_buffer(*job.buffers[buffer].buffer);
    const Traits& traits = gpu_.traits();
    variant.has_table = std::ssize(arguments.items()) * pointer_bytes + std::ssize(bytes) >
                        traits.max_parameter_bytes;
    if (variant.has_table) {
      Buffer& table = allocate(std::ssize(bytes));
      gpu_.upload({&table}, bytes.data(), std::ssize(bytes));
      arguments.add_buffer(table);
    } else {
      arguments.add_bytes(bytes);
    }
    const Kernel& kernel =
        gpu_.kernel(variant.key(), [&] { return kernel_source(variant, numbers, traits); });
    launches_.push_back({kernel, grid_for(schedule, variant), std::move(arguments)});
  }

  Gpu& gpu_;
  std::vector<Launch> launches_;
  std::vector<Ref<Buffer>> temporaries_;
};

void run_pooled(Gpu& gpu, const Job& job, const Pooled& pooled) {
  Launches launches(gpu);
  const Addresses buffers = launches.with_new_buffer(job, pooled.bytes);
  launches.add({pooled.loop, buffers});
  for (const auto& [buffer, range, start, is_written] : pooled.members) {
    gpu.copy(buffers.back() + start, buffers[buffer] + range.begin, range.size());
  }
  launches.queue();
  for (const auto& [buffer, range, start, is_written] : pooled.members) {
    if (is_written) gpu.copy(buffers[buffer] + range.begin, buffers.back() + start, range.size());
  }
}

}  // namespace

void run_loop(Gpu& gpu, const plan::Loop& loop, std::span<const Address> buffers) {
  if (element_count(loop.shape) == 0) return;
  const std::optional<plan::Loop> strips = in_strips(loop);
  const Job job{strips ? *strips : loop, buffers};
  const int pointers = gpu.traits().max_parameter_bytes / pointer_bytes - spare_pointers;
  if (const auto pooled = pool_buffers(job, pointers)) return run_pooled(gpu, job, *pooled);
  Launches launches(gpu);
  launches.add(job);
  launches.queue();
}

}  // namespace plait::gpu

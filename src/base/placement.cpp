#include "base/placement.h"

#include <ctime>

namespace plait {
namespace {

/// Placement is only advice, so a refusal is no error.
void confine(pthread_t thread, const cpu_set_t& cpus) {
  pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

}  // namespace

std::optional<cpu_set_t> cpus_of(pthread_t thread) {
  cpu_set_t cpus;
  if (pthread_getaffinity_np(thread, sizeof cpus, &cpus) != 0) return std::nullopt;
  return cpus;
}

cpu_set_t without_this_cpu(cpu_set_t cpus) {
  if (const int cpu = sched_getcpu(); cpu >= 0 && CPU_COUNT(&cpus) > 1) CPU_CLR(cpu, &cpus);
  return cpus;
}

int64_t running_time_of(pthread_t thread) {
  constexpr int64_t nanoseconds_per_second = 1'000'000'000;
  clockid_t clock = 0;
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * nanoseconds_per_second + time.tv_nsec;
}

KeptAway::KeptAway(pthread_t thread) : thread_(thread), before_(cpus_of(thread)) {
  if (before_) confine(thread_, without_this_cpu(*before_));
}

KeptAway::~KeptAway() {
  if (before_) confine(thread_, *before_);
}

}  // namespace plait

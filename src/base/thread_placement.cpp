#include "base/thread_placement.h"

#include <ctime>

namespace plait {
namespace {

/// Placement is only advice, so a refusal is no error.
void confine(pthread_t thread, const cpu_set_t& cpus) {
  pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

cpu_set_t only_this_cpu(cpu_set_t cpus) {
  if (const int cpu = sched_getcpu(); cpu >= 0 && CPU_ISSET(cpu, &cpus)) {
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
  }
  return cpus;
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

void Placement::note_this_thread() {
  if (cpu_ == no_thread) thread_ = pthread_self();
  cpu_.store(sched_getcpu(), std::memory_order_release);
}

bool Placement::is_here() const { return cpu_ >= 0 && cpu_ == sched_getcpu(); }

void Placement::send_away(FunctionRef<void()> wake) { confine_during(without_this_cpu, wake); }

void Placement::bring_here() {
  confine_during(only_this_cpu, [] {});
}

int64_t Placement::running_time() const {
  constexpr int64_t nanoseconds_per_second = 1'000'000'000;
  clockid_t clock = 0;
  timespec time{};
  if (cpu_ != no_thread && pthread_getcpuclockid(thread_, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * nanoseconds_per_second + time.tv_nsec;
}

void Placement::confine_during(cpu_set_t (*narrow)(cpu_set_t), FunctionRef<void()> action) {
  // A second mover would take the narrowed set for the thread's own, and restore that.
  if (cpu_ == no_thread || is_confined_.exchange(true)) return action();
  cpu_ = unknown_cpu;
  const std::optional<cpu_set_t> allowed = cpus_of(thread_);
  if (allowed) confine(thread_, narrow(*allowed));
  action();
  if (allowed) confine(thread_, *allowed);
  is_confined_ = false;
}

}  // namespace plait

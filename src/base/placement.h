/// Keeps a thread that is woken to share some work off the CPU of the thread that wakes it.
///
/// When no CPU is idle, Linux tends to put the two on the same one and leave them there, so that
/// the second adds nothing. That is common: NumPy's BLAS threads spin for 0.1 s after each call.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <cstdint>
#include <optional>

namespace plait {

/// The CPUs that a thread may use, unless the system won't say.
std::optional<cpu_set_t> cpus_of(pthread_t thread);

/// `cpus` without the one that this thread is on, unless that is the only one.
cpu_set_t without_this_cpu(cpu_set_t cpus);

/// How long a thread has run for, in nanoseconds, or zero if the system won't say.
int64_t running_time_of(pthread_t thread);

/// Bars `thread` from this thread's CPU, for as long as it lives.
class KeptAway {
 public:
  explicit KeptAway(pthread_t thread);
  KeptAway(const KeptAway&) = delete;
  KeptAway& operator=(const KeptAway&) = delete;
  ~KeptAway();

 private:
  pthread_t thread_;
  std::optional<cpu_set_t> before_;
};

}  // namespace plait

/// Moves threads between CPUs, where Linux's own choice would leave one of them idle or crowded.
///
/// When no CPU is idle, Linux tends to wake a thread on its waker's CPU and leave it there, so that
/// it adds nothing. That is common: NumPy's BLAS threads spin for 0.1 s after each call.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/function_ref.h"

namespace plait {

/// The CPUs that a thread may use, unless the system won't say.
std::optional<cpu_set_t> cpus_of(pthread_t thread);

/// `cpus` without the one that this thread is on, unless that is the only one.
cpu_set_t without_this_cpu(cpu_set_t cpus);

/// The place of one of plait's own threads. Any thread may move it, and a move only confines it for
/// a moment, so the system stays free to move it again.
class Placement {
 public:
  /// The thread itself calls this, whenever it runs out of work. Until then, nothing moves it.
  void note_this_thread();

  /// Whether it was last seen on the caller's CPU.
  bool is_here() const;

  /// Moves it off the caller's CPU, and keeps it off while `wake` runs.
  void send_away(FunctionRef<void()> wake);

  /// Moves it to the caller's CPU, if it may use that.
  void bring_here();

  /// How long it has run for, in nanoseconds.
  int64_t running_time() const;

 private:
  static constexpr int no_thread = -2;
  static constexpr int unknown_cpu = -1;

  void confine_during(cpu_set_t (*narrow)(cpu_set_t), FunctionRef<void()> action);

  pthread_t thread_{};
  std::atomic<int> cpu_ = no_thread;
  std::atomic<bool> is_confined_ = false;
};

}  // namespace plait

#include "base/host.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <utility>

#include "base/waiting.h"

namespace plait {
namespace {

using Clock = std::chrono::steady_clock;

/// Asking means taking the lock back, which can take milliseconds when other threads are busy.
constexpr std::chrono::milliseconds poll_interval{100};

/// A stretch of `run_unlocked`. Stretches nest when an interrupt handler uses the engine.
struct Stretch {
  void* token;
  Clock::time_point next_poll;
  int depth;
};

thread_local Stretch* current_stretch = nullptr;
thread_local int uninterrupted_depth = 0;

// Changed only under the engine lock.
int running_stretches = 0;
int pauses = 0;
std::atomic<int> finished_stretches = 0;

std::exception_ptr attempt(FunctionRef<void()> work) {
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

int own_stretches() { return current_stretch == nullptr ? 0 : current_stretch->depth; }

/// The engine lock of a program that has none of its own.
class OwnLock {
 public:
  static bool is_held() { return held_; }

  static bool run(FunctionRef<void()> work) {
    relock(&mutex_);
    const std::exception_ptr error = attempt(work);
    unlock();
    if (error) std::rethrow_exception(error);
    return true;
  }

  static void* unlock() {
    if (!std::exchange(held_, false)) return nullptr;
    mutex_.unlock();
    return &mutex_;
  }

  static void relock(void* token) {
    if (token == nullptr) return;
    mutex_.lock();
    held_ = true;
  }

 private:
  static inline std::mutex mutex_;
  static inline thread_local bool held_ = false;
};

constinit Host current_host{OwnLock::is_held, OwnLock::run, OwnLock::unlock, OwnLock::relock};

}  // namespace

Host& host() { return current_host; }

bool with_engine_lock(FunctionRef<void()> work) {
  if (host().holds_lock()) {
    work();
    return true;
  }
  Stretch* const stretch = current_stretch;
  if (stretch == nullptr) return host().with_lock(work);

  // Polling takes the lock, so the stretch that this interrupts must not poll meanwhile.
  const Clock::time_point next_poll = std::exchange(stretch->next_poll, Clock::time_point::max());
  bool ran = false;
  const std::exception_ptr error = attempt([&] { ran = host().with_lock(work); });
  stretch->next_poll = next_poll;
  if (error) std::rethrow_exception(error);
  return ran;
}

void run_unlocked(FunctionRef<void()> work) {
  if (pauses > 0) return work();
  ++running_stretches;
  Stretch stretch{host().unlock(), Clock::now() + poll_interval, own_stretches() + 1};
  Stretch* const outer = std::exchange(current_stretch, &stretch);
  const std::exception_ptr error = attempt(work);
  current_stretch = outer;
  host().relock(stretch.token);
  --running_stretches;
  ++finished_stretches;
  finished_stretches.notify_all();
  if (error) std::rethrow_exception(error);
}

void poll_interrupt() {
  Stretch* const stretch = current_stretch;
  if (stretch == nullptr || uninterrupted_depth > 0 || Clock::now() < stretch->next_poll) return;
  host().relock(stretch->token);
  stretch->next_poll = Clock::time_point::max();  // The handler's own work holds the lock.
  const std::exception_ptr error = attempt([] { host().check_interrupt(); });
  stretch->next_poll = Clock::now() + poll_interval;
  stretch->token = host().unlock();
  if (error) std::rethrow_exception(error);
}

Uninterrupted::Uninterrupted() { ++uninterrupted_depth; }
Uninterrupted::~Uninterrupted() { --uninterrupted_depth; }

void wait_until(FunctionRef<bool()> ready) {
  while (!ready()) {
    const int seen = finished_stretches;
    void* const token = host().unlock();
    finished_stretches.wait(seen);
    host().relock(token);
  }
}

void wait_interruptibly(FunctionRef<bool(Timeout)> is_ready_within) {
  while (true) {
    void* const token = host().unlock();
    const bool is_ready = is_ready_within(poll_interval);
    host().relock(token);
    if (is_ready) return;
    if (uninterrupted_depth == 0) host().check_interrupt();
  }
}

void pause_unlocked_work() {
  ++pauses;
  wait_until([] { return running_stretches == own_stretches(); });
}

void resume_unlocked_work() { --pauses; }

}  // namespace plait

#include "base/host.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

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

}  // namespace

Host& host() {
  static Host instance;
  return instance;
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

void pause_unlocked_work() {
  ++pauses;
  wait_until([] { return running_stretches == own_stretches(); });
}

void resume_unlocked_work() { --pauses; }

}  // namespace plait

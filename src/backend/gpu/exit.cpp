#include "backend/gpu/exit.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace plait::gpu {
namespace {

using Clock = std::chrono::steady_clock;

/// Longer than a compilation. Work that takes longer still may be waiting for the host.
constexpr std::chrono::seconds patience{10};
constexpr std::chrono::milliseconds poll_interval{1};

struct Holders {
  std::mutex mutex;
  std::vector<const std::function<bool()>*> tests;
};

/// Never destroyed, since it is used during exit.
Holders& holders = *new Holders;

[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { holders.mutex.lock(); }, [] { holders.mutex.unlock(); },
                   [] {
                     holders.tests.clear();
                     holders.mutex.unlock();
                   });

bool are_all_idle() {
  const std::lock_guard lock(holders.mutex);
  return std::ranges::all_of(holders.tests, [](const auto* is_idle) { return (*is_idle)(); });
}

void wait_for_holders() {
  static const Clock::time_point deadline = Clock::now() + patience;
  while (!are_all_idle() && Clock::now() < deadline) std::this_thread::sleep_for(poll_interval);
}

/// An `atexit` handler runs after the destructors of statics that were made later, as a compiler's
/// are. Those of the main thread's own variables run before any.
void wait_when_main_thread_ends() {
  struct Waiter {
    ~Waiter() { wait_for_holders(); }
  };
  if (syscall(SYS_gettid) != getpid()) return;
  thread_local const Waiter waiter;
}

[[maybe_unused]] const bool waits_from_loading = (wait_when_main_thread_ends(), true);

}  // namespace

HoldsUpExit::HoldsUpExit(std::function<bool()> is_idle) : is_idle_(std::move(is_idle)) {
  [[maybe_unused]] static const int for_other_threads = std::atexit(wait_for_holders);
  const std::lock_guard lock(holders.mutex);
  holders.tests.push_back(&is_idle_);
}

HoldsUpExit::~HoldsUpExit() {
  const std::lock_guard lock(holders.mutex);
  std::erase(holders.tests, &is_idle_);
}

}  // namespace plait::gpu

#include "compile/guard.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace plait::compile {
namespace {

struct State {
  /// Recursive, because a library's initializer may itself build, fork or exit.
  std::recursive_mutex guard;
  std::vector<const std::function<void()>*> cleanups;
};

/// Never destroyed, since threads wait on the guard until the process is gone.
State& state = *new State;

[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { state.guard.lock(); }, [] { state.guard.unlock(); }, [] { std::construct_at(&state); });

void stop_builds() {
  state.guard.lock();
  // The latest first, so that a compiler is gone before its folder is.
  for (; !state.cleanups.empty(); state.cleanups.pop_back()) (*state.cleanups.back())();
}

}  // namespace

void prepare_for_exit() {
  static std::atomic<bool> prepared = false;
  if (!prepared.exchange(true)) std::atexit(stop_builds);
}

Guarded::Guarded() {
  prepare_for_exit();
  state.guard.lock();
}

Guarded::~Guarded() { state.guard.unlock(); }

Unguarded::Unguarded() { state.guard.unlock(); }
Unguarded::~Unguarded() { state.guard.lock(); }

Cleanup::Cleanup(std::function<void()> action) : action_(std::move(action)) {
  state.cleanups.push_back(&action_);
}

Cleanup::~Cleanup() {
  if (std::erase(state.cleanups, &action_) > 0) action_();
}

}  // namespace plait::compile

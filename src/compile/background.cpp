#include "compile/background.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "base/thread.h"
#include "compile/build.h"
#include "compile/guard.h"

namespace plait::compile {
namespace {

struct Job {
  Recipe recipe;
  std::string symbol;
  std::function<void(void*)> done;
};

void* build_for_good(const Recipe& recipe, const std::string& symbol, Priority priority) {
  SharedLibrary library = build_library(recipe, priority).library;
  const Guarded guarded;
  static auto& kept = *new std::vector<SharedLibrary>;
  void* const address = library.address_of(symbol);
  kept.push_back(std::move(library));
  return address;
}

void finish(Job job) {
  void* address = nullptr;
  try {
    address = build_for_good(job.recipe, job.symbol, Priority::low);
  } catch (const std::exception&) {
    // The caller has a slower way, and nobody is waiting for an explanation.
  }
  const Guarded guarded;
  std::exchange(job.done, nullptr)(address);  // What it captured is also destroyed under the guard.
}

bool has_compiler(const Recipe& recipe) {
  try {
    find_compiler(recipe.language, recipe.compiler, recipe.environment);
    return true;
  } catch (const CompileError&) {
    return false;
  }
}

class Queue {
 public:
  /// Whether jobs will be run. The first call decides that for good, and starts the thread.
  bool opens_for(const Recipe& recipe) {
    const std::lock_guard lock(mutex_);
    if (!is_open_) is_open_ = has_compiler(recipe) && start_thread([this] { serve(); });
    return *is_open_;
  }

  void push(Job job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    has_jobs_.notify_one();
  }

 private:
  [[noreturn]] void serve() {
    while (true) finish(pop());
  }

  Job pop() {
    std::unique_lock lock(mutex_);
    has_jobs_.wait(lock, [&] { return !jobs_.empty(); });
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::deque<Job> jobs_;
  std::optional<bool> is_open_;
};

/// Never destroyed, since its thread is never joined.
Queue& queue = *new Queue;

/// The child lacks the thread, which may have been in any state, so it starts afresh.
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&queue); });

}  // namespace

void* build_now(const Request& request) {
  return build_for_good(
      {.source = request.source, .language = request.language, .flags = request.flags},
      request.symbol, Priority::normal);
}

void build_later(Request request, std::function<void(void*)> done) {
  prepare_for_exit();
  Recipe recipe{.source = std::move(request.source),
                .language = request.language,
                .flags = std::move(request.flags)};
  if (!queue.opens_for(recipe)) return done(nullptr);
  queue.push({std::move(recipe), std::move(request.symbol), std::move(done)});
}

int64_t compilers_started() { return processes_started(); }

}  // namespace plait::compile

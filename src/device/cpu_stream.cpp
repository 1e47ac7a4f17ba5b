#include "device/cpu_stream.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/thread.h"

namespace plait {
namespace {

/// One lock serves all streams. It is held only to move a task, and `fork` has just one to take.
struct Common {
  std::mutex mutex;
  std::condition_variable progress;
};

/// Never destroyed, since workers are never joined.
Common& common = *new Common;

/// Counts the forks that this process descends from. Each leaves all workers behind.
std::atomic<int> generation = 0;

[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { common.mutex.lock(); }, [] { common.mutex.unlock(); },
                   [] {
                     std::construct_at(&common);
                     ++generation;
                   });

class CpuEvent final : public Event {
 public:
  explicit CpuEvent(bool is_reached) : is_reached_(is_reached) {}

  Status status() const override {
    if (is_reached_) return Status::reached;
    return generation_ == generation ? Status::waiting : Status::lost;
  }

  bool is_over_within(Timeout timeout) const override {
    std::unique_lock lock(common.mutex);
    return common.progress.wait_for(lock, timeout, [this] { return is_over(); });
  }

  /// The caller holds the lock.
  void reach() { is_reached_ = true; }

 private:
  std::atomic<bool> is_reached_;
  int generation_ = generation;
};

struct Task {
  std::function<void()> function;
  std::shared_ptr<CpuEvent> end = std::make_shared<CpuEvent>(false);
};

/// What a stream and its worker share.
struct Queue {
  std::deque<Task> tasks;  ///< The first stays while it runs.
  std::condition_variable has_news;
  bool has_worker = false;
  bool is_closed = false;
  int born_in = generation;
};

void serve(Queue& queue) {
  pthread_setname_np(pthread_self(), "plait-stream");
  std::unique_lock lock(common.mutex);
  while (true) {
    queue.has_news.wait(lock, [&] { return !queue.tasks.empty() || queue.is_closed; });
    if (queue.tasks.empty()) return;
    Task& task = queue.tasks.front();
    std::function<void()> function = std::exchange(task.function, nullptr);
    lock.unlock();
    std::exchange(function, nullptr)();  // What it captured is gone before anyone sees it end.
    lock.lock();
    task.end->reach();
    queue.tasks.pop_front();
    common.progress.notify_all();
  }
}

class CpuStream final : public Stream {
 public:
  using Stream::Stream;

  ~CpuStream() override {
    const std::lock_guard lock(common.mutex);
    if (queue_->born_in != generation) return;
    queue_->is_closed = true;
    queue_->has_news.notify_one();
  }

  SharedEvent record() override {
    static const SharedEvent& past = *new SharedEvent(std::make_shared<CpuEvent>(true));
    const std::lock_guard lock(common.mutex);
    return queue().tasks.empty() ? past : queue().tasks.back().end;
  }

  void wait(SharedEvent event) override {
    if (event->is_over()) return;
    call_on_host([event = std::move(event)] {
      while (!event->is_over_within(std::chrono::hours(1))) {
      }
    });
  }

  SharedEvent call_on_host(std::function<void()> function) override {
    Task task{std::move(function)};
    const std::lock_guard lock(common.mutex);
    Queue& own = queue();
    own.has_worker = own.has_worker || start_thread([served = queue_] { serve(*served); });
    if (!own.has_worker) throw RuntimeError("cannot start a thread for a stream");
    own.tasks.push_back(std::move(task));
    own.has_news.notify_one();
    return own.tasks.back().end;
  }

  int64_t queued() override {
    const std::lock_guard lock(common.mutex);
    return std::ssize(queue().tasks);
  }

  bool has_room_within(Timeout timeout) override {
    std::unique_lock lock(common.mutex);
    return common.progress.wait_for(lock, timeout,
                                    [this] { return std::ssize(queue().tasks) < capacity; });
  }

 private:
  /// The caller holds the lock. A queue from before a fork is never destroyed if it had a worker,
  /// since that worker's reference stays.
  Queue& queue() {
    if (queue_->born_in != generation) queue_ = std::make_shared<Queue>();
    return *queue_;
  }

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

}  // namespace

std::shared_ptr<Stream> make_cpu_stream(Device& device) {
  return std::make_shared<CpuStream>(device);
}

}  // namespace plait

#include "backend/cuda/gate.h"

#include <memory>
#include <utility>

#include "base/thread.h"

namespace plait::cuda {
namespace {

struct Task {
  std::function<void()> function;
  std::atomic<unsigned>& finished;
};

/// Unlike `cuLaunchHostFunc`, the driver calls this after a fault too, so no future is left
/// waiting.
void start_task(StreamHandle /*stream*/, Status /*status*/, void* pointer) {
  const auto run = [task = std::shared_ptr<Task>(static_cast<Task*>(pointer))] {
    std::exchange(task->function, nullptr)();  // What it captured goes before the stream moves on.
    ++task->finished;
  };
  if (!start_thread(run)) run();
}

}  // namespace

Gate::Gate(StreamHandle stream) : stream_(stream) {
  void* word = nullptr;
  api().allocate_pinned(&word, sizeof *finished_, seen_by_card);
  finished_ = new (word) std::atomic<unsigned>(0);
  api().map_pinned(&finished_on_card_, word, 0);
}

void Gate::call(std::function<void()> function) {
  std::unique_ptr<Task> task(new Task{std::move(function), *finished_});
  api().add_callback(stream_, start_task, task.get(), 0);
  static_cast<void>(task.release());
  api().wait_for_value(stream_, finished_on_card_, ++queued_, until_at_least);
}

}  // namespace plait::cuda

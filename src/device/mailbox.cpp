#include "device/mailbox.h"

#include <pthread.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

namespace plait::mailbox {
namespace {

struct Box {
  std::mutex mutex;
  std::condition_variable has_numbers;
  std::vector<int64_t> numbers;
};

/// Never destroyed, since a thread waits on it until the process is gone.
Box& box = *new Box;

[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&box); });

}  // namespace

void post(int64_t number) {
  const std::lock_guard lock(box.mutex);
  box.numbers.push_back(number);
  box.has_numbers.notify_one();
}

std::vector<int64_t> collect() {
  std::unique_lock lock(box.mutex);
  box.has_numbers.wait(lock, [] { return !box.numbers.empty(); });
  return std::exchange(box.numbers, {});
}

}  // namespace plait::mailbox

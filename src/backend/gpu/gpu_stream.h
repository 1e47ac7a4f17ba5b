/// A GPU's stream: a driver's queue whose work is numbered. Markers are few, since they cost about
/// as much as a launch, and a number is enough to find the first one after some work.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/driver.h"
#include "backend/gpu/exit.h"
#include "backend/gpu/health.h"
#include "backend/gpu/origin.h"
#include "base/function_ref.h"
#include "device/stream.h"

namespace plait::gpu {

class GpuEvent;

/// In a forked child it is empty and takes no work, and its unfinished events are lost.
class GpuStream final : public Stream {
 public:
  GpuStream(Device& device, std::shared_ptr<Health> health, const Traits& traits,
            std::unique_ptr<Queue> queue);

  Handle handle() const { return queue_->handle(); }

  /// Has `work` queue one piece, and returns its number.
  int64_t submit(FunctionRef<void(Queue&)> work);

  /// The number of the latest piece.
  int64_t submitted() const { return submitted_; }

  bool has_finished(int64_t number);
  bool is_known_to_have_finished(int64_t number) const { return number <= finished_; }

  /// A point that is after a piece of work, and as soon after as can be had.
  SharedEvent event_after(int64_t number);

  /// Needs the engine lock, which it releases, and can be interrupted.
  void wait_for(int64_t number);

  /// Holds back some other queue of the device until a piece of work has finished.
  void hold_back(Queue& other, int64_t number);

  /// As `wait_for_room`, but at no cost unless the stream may be full. Needs the engine lock.
  void keep_pace();

  SharedEvent record() override { return event_after(submitted_); }
  void wait(SharedEvent event) override;
  SharedEvent call_on_host(std::function<void()> function) override;
  int64_t queued() override;
  bool has_room_within(Timeout timeout) override;

 private:
  struct Mark {
    int64_t number;
    std::shared_ptr<const GpuEvent> event;
  };

  // The caller holds the mutex.
  std::shared_ptr<const GpuEvent> find_or_place_mark(int64_t number);
  void drop_reached_marks();

  std::shared_ptr<const GpuEvent> gpu_event_after(int64_t number);
  int64_t submit_hindrance(FunctionRef<void(Queue&)> work);

  std::shared_ptr<Health> health_;
  std::chrono::microseconds spin_time_;
  Owned<Queue> queue_;

  /// Waits for other devices' events, which a function in the queue may not ask a driver about.
  std::shared_ptr<Stream> watcher_;

  std::mutex mutex_;
  std::deque<Mark> marks_;  ///< Those not yet seen to be reached, in order.
  std::atomic<int64_t> submitted_ = 0;
  std::atomic<int64_t> finished_ = 0;
  HoldsUpExit holds_up_exit_{[this] { return queued() == 0; }};
};

}  // namespace plait::gpu

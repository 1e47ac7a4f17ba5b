/// Streams and events, as every back end provides them. They are thread-safe. Only the functions
/// that wait without a timeout involve the engine lock: they release it, and can be interrupted.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/waiting.h"

namespace plait {

class Device;

/// A point in a stream, which is reached when all the work before it has finished.
class Event {
 public:
  enum class Status : uint8_t {
    waiting,
    reached,
    lost,  ///< It will never be reached: the work stayed behind in a fork, or its device failed.
  };

  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual ~Event() = default;

  virtual Status status() const = 0;
  virtual bool is_over_within(Timeout timeout) const = 0;

  /// Raises RuntimeError if work on its device has failed, as `synchronize` then does.
  virtual void raise_fault() const {}

  bool is_over() const { return status() != Status::waiting; }
  void synchronize() const;
};

using SharedEvent = std::shared_ptr<const Event>;

/// A queue whose work runs in order.
class Stream {
 public:
  explicit Stream(Device& device) : device_(device) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  Device& device() const { return device_; }

  /// The point after all that has been queued so far.
  virtual SharedEvent record() = 0;

  /// Holds later work back until an event, of any stream, is over. The caller doesn't wait.
  virtual void wait(SharedEvent event) = 0;

  /// Queues a function of the host's, and returns the point after it. The function runs and is
  /// destroyed without the engine lock, and must not throw.
  virtual SharedEvent call_on_host(std::function<void()> function) = 0;

  /// How many pieces of work have not finished.
  virtual int64_t queued() = 0;

  /// Queuing never blocks, so that a caller can keep the engine lock from its last check until its
  /// work is queued. The bound holds because callers first wait for room.
  static constexpr int64_t capacity = 1024;
  virtual bool has_room_within(Timeout timeout) = 0;

  /// Returns whether it had to wait.
  bool wait_for_room();

  void synchronize();

 private:
  Device& device_;
};

/// The end of some work that is spread over streams: its last event on each. It is not thread-safe.
class LastEvents {
 public:
  void add(const Stream& stream, SharedEvent event);
  bool are_over() const;
  bool are_reached() const;

  /// Has `stream` wait for all of them.
  void hold_back(Stream& stream) const;

  /// Waits for those that there are now. This object may change or die meanwhile.
  void synchronize() const;

 private:
  struct Entry {
    const Stream* stream;  ///< Only compared. The address is not reused while work is queued.
    SharedEvent event;
  };
  std::vector<Entry> entries_;
};

}  // namespace plait

#include "backend/gpu/gpu_stream.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "device/cpu_stream.h"

namespace plait::gpu {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// A marker after this many pieces lets a full stream make room without running dry.
constexpr int64_t mark_interval = 64;

// A sleep overshoots by 50 µs or more, so a short wait spins. It does so only briefly where the
// device needs the same cores.
constexpr microseconds spin_time_beside_gpu{2000};
constexpr microseconds spin_time_beside_cpu{50};

/// A longer wait sleeps for this fraction of its length so far, and so ends at most that much late.
constexpr int sleep_divisor = 64;
constexpr microseconds longest_sleep{1000};

/// Drivers have no wait with a timeout.
bool poll(FunctionRef<bool()> is_ready, Timeout timeout, microseconds spin_time) {
  const Clock::time_point start = Clock::now();
  while (!is_ready()) {
    const auto waited = std::chrono::duration_cast<microseconds>(Clock::now() - start);
    if (waited >= timeout) return false;
    if (waited < spin_time) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(
          std::min(waited / sleep_divisor + microseconds(1), longest_sleep));
    }
  }
  return true;
}

}  // namespace

class GpuEvent final : public Event {
 public:
  /// With no marker, it stands for work that has finished or never will.
  GpuEvent(std::shared_ptr<Health> health, microseconds spin_time, std::unique_ptr<Marker> marker)
      : health_(std::move(health)),
        spin_time_(spin_time),
        marker_(std::move(marker)),
        is_reached_(marker_ == nullptr && health_->is_good()) {}

  bool belongs_to(const Health& health) const { return health_.get() == &health; }

  /// For an event that has been seen waiting.
  const Marker& marker() const { return *marker_; }

  Status status() const override {
    if (!is_reached_ && health_->is_good()) ask_driver();
    if (is_reached_) return Status::reached;
    return health_->is_good() ? Status::waiting : Status::lost;
  }

  bool is_over_within(Timeout timeout) const override {
    return poll([this] { return is_over(); }, timeout, spin_time_);
  }

  void raise_fault() const override { health_->check_fault(); }

 private:
  void ask_driver() const {
    try {
      if (marker_->is_reached()) is_reached_ = true;
    } catch (const Error& error) {
      health_->note_fault(error);
    }
  }

  std::shared_ptr<Health> health_;
  microseconds spin_time_;
  Owned<Marker> marker_;
  mutable std::atomic<bool> is_reached_;
};

GpuStream::GpuStream(Device& device, std::shared_ptr<Health> health, const Traits& traits,
                     std::unique_ptr<Queue> queue)
    : Stream(device),
      health_(std::move(health)),
      spin_time_(traits.is_cpu ? spin_time_beside_cpu : spin_time_beside_gpu),
      queue_(std::move(queue)),
      watcher_(make_cpu_stream(device)) {}

int64_t GpuStream::submit(FunctionRef<void(Queue&)> work) {
  health_->check();
  const std::lock_guard lock(mutex_);
  work(*queue_);
  const int64_t number = ++submitted_;
  if (number % mark_interval == 0) {
    drop_reached_marks();
    find_or_place_mark(number);
  }
  return number;
}

/// Earlier work gets a marker of its own first, so that a wait for that is not held up too.
int64_t GpuStream::submit_hindrance(FunctionRef<void(Queue&)> work) {
  record();
  return submit(work);
}

std::shared_ptr<const GpuEvent> GpuStream::find_or_place_mark(int64_t number) {
  const auto found = std::ranges::lower_bound(marks_, number, {}, &Mark::number);
  if (found != marks_.end()) return found->event;
  std::unique_ptr<Marker> marker;
  try {
    marker = queue_->mark();
  } catch (const Error& error) {
    health_->note_fault(error);
  }
  marks_.push_back(
      {submitted_, std::make_shared<GpuEvent>(health_, spin_time_, std::move(marker))});
  return marks_.back().event;
}

void GpuStream::drop_reached_marks() {
  for (; !marks_.empty() && marks_.front().event->is_over(); marks_.pop_front()) {
    finished_ = marks_.front().number;
  }
}

std::shared_ptr<const GpuEvent> GpuStream::gpu_event_after(int64_t number) {
  if (health_->is_good()) {
    const std::lock_guard lock(mutex_);
    drop_reached_marks();
    if (number > finished_) return find_or_place_mark(number);
  }
  return std::make_shared<GpuEvent>(health_, spin_time_, nullptr);
}

SharedEvent GpuStream::event_after(int64_t number) { return gpu_event_after(number); }

bool GpuStream::has_finished(int64_t number) {
  return is_known_to_have_finished(number) || event_after(number)->is_over();
}

void GpuStream::wait_for(int64_t number) {
  if (is_known_to_have_finished(number)) return;
  event_after(number)->synchronize();
  health_->check();
  const std::lock_guard lock(mutex_);
  drop_reached_marks();
}

void GpuStream::hold_back(Queue& other, int64_t number) {
  if (is_known_to_have_finished(number)) return;
  const auto event = gpu_event_after(number);
  if (!event->is_over()) other.wait(event->marker());
}

void GpuStream::keep_pace() {
  if (submitted_ - finished_ < capacity) return;
  wait_for(submitted_ - capacity + mark_interval);
}

void GpuStream::wait(SharedEvent event) {
  health_->check();
  if (event->is_over()) return;
  const auto* const own = dynamic_cast<const GpuEvent*>(event.get());
  if (own != nullptr && own->belongs_to(*health_)) {
    submit_hindrance([&](Queue& queue) { queue.wait(own->marker()); });
    return;
  }
  watcher_->wait(std::move(event));
  call_on_host([seen = watcher_->record()] {
    while (!seen->is_over_within(std::chrono::hours(1))) {
    }
  });
}

SharedEvent GpuStream::call_on_host(std::function<void()> function) {
  return event_after(
      submit_hindrance([&](Queue& queue) { queue.call_on_host(std::move(function)); }));
}

int64_t GpuStream::queued() {
  const int64_t number = submitted_;
  return has_finished(number) ? 0 : std::max<int64_t>(number - finished_, 0);
}

bool GpuStream::has_room_within(Timeout timeout) {
  return poll([this] { return queued() < capacity; }, timeout, spin_time_);
}

bool LastUse::is_over() const {
  const std::shared_ptr<GpuStream> used = stream.lock();
  return !used || used->has_finished(number);
}

bool LastUse::is_known_to_be_over() const {
  const std::shared_ptr<GpuStream> used = stream.lock();
  return !used || used->is_known_to_have_finished(number);
}

void LastUse::synchronize() const {
  const std::shared_ptr<GpuStream> used = stream.lock();
  if (used) used->wait_for(number);
}

}  // namespace plait::gpu

#include "device/stream.h"

#include <algorithm>
#include <utility>

namespace plait {

void Event::synchronize() const {
  if (!is_over()) wait_interruptibly([this](Timeout timeout) { return is_over_within(timeout); });
  raise_fault();
}

bool Stream::wait_for_room() {
  if (queued() < capacity) return false;
  wait_interruptibly([this](Timeout timeout) { return has_room_within(timeout); });
  return true;
}

void Stream::synchronize() { record()->synchronize(); }

void LastEvents::add(const Stream& stream, SharedEvent event) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.stream == &stream || entry.event->is_over();
  });
  entries_.push_back({&stream, std::move(event)});
}

bool LastEvents::are_over() const {
  return std::ranges::all_of(entries_, [](const Entry& entry) { return entry.event->is_over(); });
}

bool LastEvents::are_reached() const {
  return std::ranges::all_of(
      entries_, [](const Entry& entry) { return entry.event->status() == Event::Status::reached; });
}

void LastEvents::hold_back(Stream& stream) const {
  for (const Entry& entry : entries_) {
    if (entry.stream != &stream) stream.wait(entry.event);
  }
}

void LastEvents::synchronize() const {
  for (const Entry& entry : std::vector(entries_)) entry.event->synchronize();
}

}  // namespace plait

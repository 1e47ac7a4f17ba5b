#include "device/device.h"

namespace plait {

std::shared_ptr<Stream> Device::new_stream() {
  std::erase_if(streams_, [](const std::weak_ptr<Stream>& known) { return known.expired(); });
  std::shared_ptr<Stream> stream = make_stream();
  streams_.push_back(stream);
  return stream;
}

std::shared_ptr<Stream> Device::current_stream() {
  const std::shared_ptr<Stream>& chosen = thread_selection().stream;
  if (chosen && &chosen->device() == this) return chosen;
  if (!default_stream_) default_stream_ = new_stream();
  return default_stream_;
}

int64_t Device::queued() const {
  int64_t count = 0;
  for (const std::weak_ptr<Stream>& known : streams_) {
    if (const std::shared_ptr<Stream> stream = known.lock()) count += stream->queued();
  }
  return count;
}

void Device::synchronize() const {
  LastEvents ends;
  for (const std::weak_ptr<Stream>& known : streams_) {
    if (const std::shared_ptr<Stream> stream = known.lock()) ends.add(*stream, stream->record());
  }
  ends.synchronize();
}

Selection& thread_selection() {
  thread_local Selection selection;
  return selection;
}

}  // namespace plait

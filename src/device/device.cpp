#include "device/device.h"

namespace plait {

std::shared_ptr<Stream> Device::new_stream() {
  close_dropped_streams();
  return streams_.emplace_back(make_stream());
}

std::shared_ptr<Stream> Device::current_stream() {
  const std::shared_ptr<Stream>& chosen = thread_selection().stream;
  if (chosen && &chosen->device() == this) return chosen;
  if (!default_stream_) default_stream_ = new_stream();
  return default_stream_;
}

int64_t Device::queued() const {
  int64_t count = 0;
  for (const std::shared_ptr<Stream>& stream : streams_) count += stream->queued();
  return count;
}

void Device::synchronize() {
  LastEvents ends;
  for (const std::shared_ptr<Stream>& stream : streams_) ends.add(*stream, stream->record());
  ends.synchronize();
  close_dropped_streams();
}

void Device::close_dropped_streams() {
  std::erase_if(streams_, [](const std::shared_ptr<Stream>& stream) {
    return stream.use_count() == 1 && stream->queued() == 0;
  });
}

Selection& thread_selection() {
  thread_local Selection selection;
  return selection;
}

}  // namespace plait

/// The CPU's streams. Each is a queue with a worker thread, which starts with its first work.
#pragma once

#include <memory>

#include "device/stream.h"

namespace plait {

/// In a forked child the stream is empty and works again, and its unfinished events are lost.
std::shared_ptr<Stream> make_cpu_stream(Device& device);

}  // namespace plait

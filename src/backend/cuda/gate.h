/// Runs the host's functions in a stream's order, but not in the driver's callbacks.
///
/// A callback may not call CUDA, and one that blocks holds up those of all other streams, for which
/// it may be waiting. So ours only starts a thread, and the stream then waits until that thread has
/// counted up a word of main memory.
#pragma once

#include <atomic>
#include <functional>

#include "backend/cuda/api.h"

namespace plait::cuda {

/// The stream's context must be current. It is never destroyed, and is not thread-safe.
class Gate {
 public:
  explicit Gate(StreamHandle stream);

  void call(std::function<void()> function);

 private:
  StreamHandle stream_;
  std::atomic<unsigned>* finished_;
  DevicePointer finished_on_card_ = 0;
  unsigned queued_ = 0;
};

}  // namespace plait::cuda

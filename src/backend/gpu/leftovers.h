/// What queued work still needs, once everything else has let go of it: staged uploads, programs,
/// and other libraries' memory. Needs the engine lock.
#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/origin.h"

namespace plait::gpu {

class Leftovers {
 public:
  /// `bytes` is the main memory that it takes.
  void keep(std::shared_ptr<const void> object, LastUse until, int64_t bytes = 0);

  /// Takes constant time, and may miss some.
  void drop_oldest_finished();

  void drop_all_finished();

  // These release the lock, and can be interrupted.
  void wait_until_within(int64_t bytes);
  void wait_for_all();

  /// Another library's memory, whose `owner` comes here when the buffer goes.
  Ref<Buffer> borrow(Device& device, Dialect dialect, Handle memory, int64_t bytes,
                     std::shared_ptr<const void> owner);

 private:
  struct Entry {
    Owned<std::shared_ptr<const void>> object;
    LastUse until;
    int64_t bytes;
  };
  class Borrowed;

  static Entry make_entry(std::shared_ptr<const void> object, LastUse until, int64_t bytes);
  void drop(std::list<Entry>::iterator entry);

  std::list<Entry> entries_;
  int64_t bytes_ = 0;
};

}  // namespace plait::gpu

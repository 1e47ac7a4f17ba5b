/// Records the loops that run, so that a user can see where time went.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/shape.h"

namespace plait {

class Event;

struct KernelRecord {
  std::string name;  ///< The operations that it fused.
  Dims shape;        ///< What it looped over.
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  std::string line = {};  ///< "file:line" of the statement whose result it computed.
  std::string note = {};  ///< Why it could not wait for more to fuse with, if that is worth saying.
  double start = 0;       ///< Seconds on the monotonic clock.
  double seconds = 0;
  uint64_t thread = 0;
};

/// Collects a record of every loop, from all threads, while it lives. Several may live at once.
class Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// Queued work that has not finished is left out.
  std::vector<KernelRecord> kernels() const;

  static bool is_active() { return active_count_ > 0; }

  /// Reads the clock that `KernelRecord::start` is on.
  static double now();

  /// Adds a loop that began at `record.start` and has just ended. Its line defaults to the current.
  static void record(KernelRecord record);

  /// Notes that work which began at `record.start` has just ended on this thread. It needs no lock.
  static void finish(KernelRecord& record);

  /// Adds a record that will have been through `finish` once `end` is reached. Null is now.
  static void record_at(std::shared_ptr<const Event> end,
                        std::shared_ptr<const KernelRecord> record);

  /// A number for the user's current line, and the line for such a number. 0 is no line.
  static int current_origin();
  static std::string line_of(int origin);

 private:
  struct Entry {
    std::shared_ptr<const Event> end;
    std::shared_ptr<const KernelRecord> record;
  };

  static int active_count_;
  std::vector<Entry> entries_;
};

}  // namespace plait

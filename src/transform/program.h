/// The work of a rehearsal, ready to run again and again with no planning.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "array/evaluation/rehearsal.h"
#include "backend/cpu/loops/executor.h"

namespace plait {

class Program {
 public:
  /// The caller will provide the `external` buffers. The program finds room for the rest.
  Program(Rehearsal& rehearsal, std::span<const int> external);

  size_t buffer_count() const { return buffer_count_; }

  /// `addresses` has a place for each buffer, with the external ones filled in. Whatever they
  /// belong to must stay alive and unchanged, since the engine lock may be released.
  void run(std::span<Address> addresses) const;

 private:
  struct Temporary {
    int buffer;
    int64_t offset;  ///< In the arena.
  };
  /// An accelerator's allocator keeps freed memory at hand, so there each has a buffer of its own.
  struct DeviceTemporary {
    int buffer;
    int64_t bytes;
    Device* device;
    size_t first_action, last_action;
  };
  struct Constant {
    int buffer;
    Ref<Storage> storage;
  };

  void place_temporaries(const Rehearsal& rehearsal, std::vector<bool> is_placed);
  void run_one_by_one(std::span<Address> addresses) const;
  void run_action(size_t index, std::span<const Address> addresses) const;

  size_t buffer_count_;
  std::vector<Action> actions_;
  std::vector<std::unique_ptr<cpu::Executable>> loops_;  // By action.
  std::vector<Constant> constants_;
  std::vector<Temporary> temporaries_;
  std::vector<DeviceTemporary> device_temporaries_;  // In order of first use.
  bool uses_accelerator_ = false;
  int64_t arena_bytes_ = 0;
  double microseconds_ = 0;
};

}  // namespace plait

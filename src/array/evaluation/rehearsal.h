/// While a rehearsal lives, the engine plans as usual but runs nothing: its buffers have no memory,
/// and the work that it would have launched is written down. That is how `jit` plans ahead.
///
/// The engine keeps its lock throughout, and must be given only arrays made from `new_buffer`,
/// apart from constants of one element.
#pragma once

#include <cstdint>
#include <vector>

#include "array/evaluation/action.h"
#include "array/storage.h"

namespace plait {

class Rehearsal {
 public:
  Rehearsal() { current_ = this; }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() { current_ = nullptr; }

  static Rehearsal* current() { return current_; }

  /// Buffers are numbered in the order that they are made. One that isn't `reusable` is never given
  /// to another array.
  Ref<Buffer> new_buffer(int64_t bytes, Device* device, bool reusable = true);

  /// The number of a computed node's buffer. A node with real memory is given one, as a constant.
  int number_of(Node& node);
  static int number_of(const Buffer& buffer);

  struct BufferInfo {
    int64_t bytes;
    Device* device;
    Ref<Storage> constant = {};
  };
  std::vector<BufferInfo> buffers;
  std::vector<Action> actions;

  /// An action may throw, so no array's memory may hold another's values in the meantime.
  bool may_fail = false;

 private:
  static inline Rehearsal* current_ = nullptr;
};

/// Memory of a node's size, on its device: real, or the current rehearsal's.
Ref<Buffer> allocate_result(const Node& like);

}  // namespace plait

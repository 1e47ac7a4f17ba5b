/// Memory that plait and foreign code can both see. While they can, reads and writes of it take
/// effect before each statement returns.
#pragma once

#include "array/array.h"

namespace plait {

/// Computes a storage, and deals with whatever else reads its memory.
void make_ready_to_write(Storage& storage);

/// Computes an array and keeps its memory in place and up to date, for as long as this lives.
class Export {
 public:
  explicit Export(const Array& array);
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export();

  const Array& array() const { return array_; }
  std::byte* data() const { return array_.data(); }

  /// The same effect, for one who holds an array already. The storage must be ready to write.
  static void begin(Storage& storage) { ++storage.exports_; }
  static void end(Storage& storage) { --storage.exports_; }

  /// Keeps the memory shared after this has gone, for as long as the storage lives.
  void make_permanent() const;

 private:
  Array array_;
};

/// An array over memory that came from outside. `buffer` spans just the bytes that `layout`
/// touches.
Array wrap_foreign(Ref<Buffer> buffer, Layout layout, DType dtype, bool writable);

/// Whether two arrays may have a byte in common. It errs only towards true.
bool may_share_memory(const Array& a, const Array& b);

}  // namespace plait

/// Gives foreign work the address of each operand, by way of a packed copy where it needs one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "array/array.h"
#include "base/function_ref.h"

namespace plait {

/// An operand of foreign work.
struct Access {
  const Array* array;
  bool is_written;

  /// Whether the work gets an aligned copy in C order, which is copied back if it is written.
  bool is_staged;
};

/// The first element of each operand.
using Addresses = std::span<std::byte* const>;

/// It refers to no array, so once it is set up it needs no lock.
class Staging {
 public:
  /// Has a block copied before anything else is done.
  void copy_first(std::byte* to, const std::byte* from, int64_t bytes);

  /// Adds the next operand, whose storage will be at `base`. Returns the memory of its copy, if it
  /// needs any, which the caller must keep alive. Equal views share one, as they would an address.
  Ref<Buffer> add(const Access& access, std::byte* base);

  void run(FunctionRef<void(Addresses)> work) const;

 private:
  struct Move {
    std::byte* to;
    const std::byte* from;
    int64_t bytes;
  };

  struct Stage {
    std::byte* base;
    Layout layout;
    DType dtype;
    std::byte* copy;
    bool is_written;

    Layout packed() const { return c_layout(layout.shape, itemsize(dtype)); }
  };

  std::vector<Move> moves_;
  std::vector<Stage> stages_;
  SmallVector<std::byte*, 8> addresses_;
};

}  // namespace plait

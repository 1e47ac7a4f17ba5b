/// A device with memory of its own, as the engine sees it. Needs the engine lock.
///
/// Work goes to the calling thread's current stream, and a call returns once it is queued. The
/// accelerator orders each use of a buffer after the earlier ones, on whatever streams, and a
/// buffer may be dropped while work on it is queued. A call that compiles or waits releases the
/// lock meanwhile. One that raises has changed no buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/dtype.h"
#include "base/layout.h"
#include "device/buffer.h"
#include "device/device.h"
#include "ops/op.h"
#include "plan/loop.h"

namespace plait {

/// A place in a buffer of an accelerator's, or else in main memory.
struct Address {
  Buffer* buffer = nullptr;
  int64_t offset = 0;         ///< In bytes, from the start of `buffer`.
  std::byte* host = nullptr;  ///< The place itself, if there is no `buffer`.

  Address operator+(int64_t bytes) const {
    return buffer != nullptr ? Address{buffer, offset + bytes} : Address{.host = host + bytes};
  }
};

class Accelerator : public Device {
 public:
  using Device::Device;

  /// Elements that lie at `base` as `layout` says, with any strides.
  struct Elements {
    Address base;
    const Layout& layout;
    DType dtype;
  };

  /// Whether its arrays can have this type.
  virtual bool has(DType dtype) const = 0;

  /// Uninitialised memory of any size, zero included. Empties its cache and tries again before it
  /// raises MemoryError.
  virtual Ref<Buffer> allocate(int64_t bytes) = 0;

  /// `from` may change as soon as this returns.
  virtual void upload(Address to, const std::byte* from, int64_t bytes) = 0;

  /// Waits until the bytes have arrived.
  virtual void download(std::byte* to, Address from, int64_t bytes) = 0;

  /// Between two places of its own, which don't overlap.
  virtual void copy(Address to, Address from, int64_t bytes) = 0;

  /// Waits for the work that has been queued on a buffer.
  virtual void wait_for(Buffer& buffer) = 0;

  /// Whether it has code for an operation whose first input has this type. It has for all
  /// element-wise operations and reductions of the table.
  virtual bool can_run(const Op& op, DType dtype) const = 0;

  /// Queues a loop, given an address for each of its buffers. Some may be in main memory: each load
  /// from those stays on one element, which is read before this returns.
  virtual void run(const plan::Loop& loop, std::span<const Address> buffers) = 0;

  /// Queues an opaque operation, as `cpu::run_opaque` defines it. All operands are in its memory.
  virtual void run_opaque(const Op& op, AxisMask axes, Elements result,
                          std::span<const Elements> inputs) = 0;
};

/// For the device of a node or a buffer, which is an accelerator unless it is null.
inline Accelerator& accelerator(Device& device) { return static_cast<Accelerator&>(device); }

}  // namespace plait

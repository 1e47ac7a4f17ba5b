/// What CUDA and OpenCL each provide: thin wrappers of the maker's calls for one device. `Gpu` adds
/// the caches, the ordering across streams and the waiting.
///
/// Any thread may call these, with or without the engine lock, but nothing is called or destroyed
/// in a forked child. Running out of memory raises MemoryError, having queued nothing, and any
/// other failure raises RuntimeError.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/arguments.h"
#include "backend/gpu/traits.h"
#include "backend/gpu/work.h"

namespace plait::gpu {

/// The driver's own name for something. For memory, that is a `cl_mem` or CUDA's device address.
using Handle = void*;

/// Something of the driver's, which its destructor gives back.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// A compiled entry point.
class Kernel : public Resource {
 public:
  /// The most that it can be launched with.
  struct Limits {
    std::array<int64_t, 3> blocks;
    std::array<int64_t, 3> threads;
    int64_t block_threads;
    int64_t shared_bytes;  ///< Besides what it declares.
  };

  virtual Limits limits() const = 0;
};

/// A compiled source.
class Module : public Resource {
 public:
  /// Null if there is no such entry point. The module must outlive it.
  virtual std::unique_ptr<Kernel> kernel(const std::string& name) const = 0;

  /// The symbols of its entry points, which CUDA may have mangled.
  virtual std::vector<std::string> kernel_names() const = 0;
};

struct Compiled {
  std::unique_ptr<Module> module;
  std::string log;
  std::string binary;  ///< What `Driver::load` takes. Empty if it is not worth keeping on disk.
};

/// A point in a queue.
class Marker : public Resource {
 public:
  /// Doesn't wait. Raises RuntimeError if the work before it has failed.
  virtual bool is_reached() const = 0;
};

/// Work that runs in order, and starts with no further call. Only `finish` waits. The buffers that
/// it is given are `DeviceBuffer`s, and no size is zero.
class Queue : public Resource {
 public:
  virtual Handle handle() const = 0;

  virtual std::unique_ptr<Marker> mark() = 0;

  /// Holds later work back until a marker of this device is reached. That may be destroyed sooner.
  virtual void wait(const Marker& marker) = 0;

  /// Runs a function on some other thread, after earlier work and before later work. The function
  /// may block for long, but neither throws nor calls this device's driver.
  virtual void call_on_host(std::function<void()> function) = 0;

  // The main memory stays valid and untouched until the transfer has finished.
  virtual void upload(Address to, const std::byte* from, int64_t bytes) = 0;
  virtual void download(std::byte* to, Address from, int64_t bytes) = 0;

  virtual void copy(Address to, Address from, int64_t bytes) = 0;
  virtual void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) = 0;

  /// Returns false if there is no BLAS, or it can't take this.
  virtual bool multiply(const Product& product) = 0;

  virtual void finish() = 0;
};

/// Making one, and asking for its description, should take none of the device's memory.
class Driver : public Resource {
 public:
  virtual const Traits& traits() const = 0;

  /// Such as "NVIDIA H100 PCIe".
  virtual std::string product_name() const = 0;
  virtual int64_t total_memory() const = 0;
  virtual int64_t largest_allocation() const { return total_memory(); }

  /// Memory that is really there, aligned to 128 bytes at least. `bytes` is not zero.
  virtual Handle allocate(int64_t bytes) = 0;

  /// The work that used it has finished.
  virtual void free(Handle memory) noexcept = 0;

  /// Main memory that `Queue::upload` can read from without holding up its caller.
  virtual std::shared_ptr<std::byte[]> allocate_staging(int64_t bytes) {
    return std::shared_ptr<std::byte[]>(new std::byte[bytes]);
  }

  virtual std::unique_ptr<Queue> make_queue() = 0;

  /// Another library's queue, for `mark` and `wait` alone. Null if the driver can't share them.
  virtual std::unique_ptr<Queue> borrow_queue(Handle /*queue*/) { return nullptr; }

  /// All that a binary depends on besides its source and options: the compiler's version, the
  /// device, and the options that `compile` adds.
  virtual std::string compiler_identity() = 0;

  /// `options` follow the driver's own, which keep IEEE results. Raises `compile::CompileError`,
  /// with the log.
  virtual Compiled compile(const std::string& source, std::span<const std::string> options) = 0;

  /// Raises RuntimeError if the driver won't take the binary.
  virtual std::unique_ptr<Module> load(const std::string& binary) = 0;

  /// Whether something slow, such as loading BLAS or compiling its kernels, must come before
  /// `Queue::multiply`. If so `prepare` is called, without the engine lock.
  virtual bool needs_preparing(const Product& /*product*/) const { return false; }
  virtual void prepare(const Product& /*product*/) {}
};

}  // namespace plait::gpu

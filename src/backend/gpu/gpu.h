/// An accelerator that runs kernels compiled from source, in grids of blocks of threads. It is all
/// that CUDA and OpenCL have in common, and each gives it a `Driver`. Needs the engine lock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/accelerator.h"
#include "backend/gpu/arguments.h"
#include "backend/gpu/driver.h"
#include "backend/gpu/origin.h"
#include "backend/gpu/program.h"
#include "backend/gpu/traits.h"
#include "backend/gpu/work.h"
#include "base/function_ref.h"

namespace plait::gpu {

class GpuStream;
class Health;
class Leftovers;
class MemoryPool;

class Gpu final : public Accelerator {
 public:
  Gpu(std::string name, std::unique_ptr<Driver> driver);
  ~Gpu() override;

  const Traits& traits() const { return traits_; }
  const std::string& product_name() const { return product_name_; }

  /// The one entry point, `entry_name`, of the source that `write` gives. That is called only if no
  /// kernel with this `key` is in memory. The kernel lasts as long as the process.
  const Kernel& kernel(std::string_view key, FunctionRef<std::string()> write);
  static constexpr std::string_view entry_name = "plait_kernel";

  /// A user's source, with any number of entry points. Raises CompileError, with the log.
  std::shared_ptr<Program> compile(const std::string& source, std::span<const std::string> options);

  /// A user's binary, or PTX.
  std::shared_ptr<Program> load(const std::string& binary);

  /// An empty grid queues nothing. Unlike `run`, it doesn't first wait for room in the stream.
  void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments);

  /// Queues a product in the maker's BLAS. Returns false if there is none, or it can't take this.
  bool multiply(const Product& product);

  /// Holds on to something, such as a program, until the work that is now on the current stream has
  /// finished. It is dropped under the engine lock, and must not run the host's code then.
  void keep_until_done(std::shared_ptr<const void> object);

  /// Memory that another library owns. `owner` is dropped as by `keep_until_done`, when the buffer
  /// has gone and the work on it has finished.
  Ref<Buffer> borrow(Handle memory, int64_t bytes, std::shared_ptr<const void> owner);

  /// The current stream, as the driver names it.
  Handle stream_handle();

  /// Has a stream of another library's wait for the work that has been queued on a buffer.
  void hand_over(Buffer& buffer, Handle foreign_stream);

  /// Has later work on a buffer wait for all that is now in a stream of another library's.
  void take_over(Buffer& buffer, Handle foreign_stream);

  /// Waits for the work on the cached blocks, and gives them back to the driver.
  void empty_cache();

  Memory memory() const override;
  bool has(DType dtype) const override;
  Ref<Buffer> allocate(int64_t bytes) override;
  void upload(Address to, const std::byte* from, int64_t bytes) override;
  void download(std::byte* to, Address from, int64_t bytes) override;
  void copy(Address to, Address from, int64_t bytes) override;
  void wait_for(Buffer& buffer) override;
  bool can_run(const Op& op, DType dtype) const override;
  void run(const plan::Loop& loop, std::span<const Address> buffers) override;
  void run_opaque(const Op& op, AxisMask axes, Elements result,
                  std::span<const Elements> inputs) override;

 private:
  std::shared_ptr<Stream> make_stream() override;

  /// Raises RuntimeError in a forked child, or after a fault.
  Driver& driver() const;
  std::shared_ptr<GpuStream> stream();
  void submit(std::span<Buffer* const> buffers, FunctionRef<void(Queue&)> work);
  void upload_staged(Address to, const std::byte* from, int64_t bytes);
  Owned<Queue> borrow_queue(Handle foreign_stream);
  void transfer_now(Buffer& buffer, FunctionRef<void(Queue&)> transfer);

  std::shared_ptr<Health> health_;
  Owned<Driver> driver_;
  Traits traits_;
  std::string product_name_;
  std::unique_ptr<MemoryPool> pool_;
  std::unique_ptr<Leftovers> leftovers_;
  Owned<Queue> transfers_;  ///< Holds only what its caller waits for, so it is never held back.

  struct Generated {
    std::shared_ptr<Program> program;
    const Kernel* entry;
  };
  std::map<std::string, Generated, std::less<>> kernels_;
};

}  // namespace plait::gpu

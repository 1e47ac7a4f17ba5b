#include "backend/gpu/gpu.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/exit.h"
#include "backend/gpu/gpu_stream.h"
#include "backend/gpu/health.h"
#include "backend/gpu/leftovers.h"
#include "backend/gpu/memory_pool.h"
#include "base/error.h"
#include "base/host.h"
#include "base/small_vector.h"

namespace plait::gpu {
namespace {

// An upload is copied aside, so that its caller needn't wait. From the first size that costs more
// than waiting for the transfer itself, and beyond the second, more than waiting for earlier work.
constexpr int64_t smallest_direct_upload = int64_t{1} << 20;
constexpr int64_t largest_staged_upload = int64_t{16} << 20;

/// The most that waits in main memory to be uploaded.
constexpr int64_t staging_limit = 4 * largest_staged_upload;

/// More than most kernels take.
constexpr int usual_buffer_count = 16;

bool lies_within_buffer(Address place, int64_t bytes) {
  return place.buffer != nullptr && place.offset >= 0 && bytes >= 0 &&
         bytes <= place.buffer->size() - place.offset;
}

/// For work that may need the driver's own memory, as loading code does.
template <class Work>
auto with_room_on(Gpu& gpu, Work work) {
  try {
    return work();
  } catch (const MemoryError&) {
    gpu.empty_cache();
    return work();
  }
}

}  // namespace

Gpu::Gpu(std::string name, std::unique_ptr<Driver> driver)
    : Accelerator(std::move(name)),
      health_(std::make_shared<Health>(this->name())),
      driver_(std::move(driver)),
      traits_(driver_->traits()),
      product_name_(driver_->product_name()),
      pool_(std::make_unique<MemoryPool>(*this, *driver_)),
      leftovers_(std::make_unique<Leftovers>()) {}

Gpu::~Gpu() = default;

Driver& Gpu::driver() const {
  health_->check();
  return *driver_;
}

bool Gpu::has(DType dtype) const {
  return traits_.has_float64 || (dtype != DType::float64 && dtype != DType::complex128);
}

std::shared_ptr<Stream> Gpu::make_stream() {
  return std::make_shared<GpuStream>(*this, health_, traits_, driver().make_queue());
}

std::shared_ptr<GpuStream> Gpu::stream() {
  health_->check();
  return std::static_pointer_cast<GpuStream>(current_stream());
}

const Kernel& Gpu::kernel(std::string_view key, FunctionRef<std::string()> write) {
  if (const auto found = kernels_.find(key); found != kernels_.end()) return *found->second.entry;
  // Another thread may reuse the key's memory, or add the same kernel, while this one compiles.
  std::string own_key(key);
  const std::array<std::string, 1> without_warnings{"-w"};
  Generated made{compile(write(), without_warnings), nullptr};
  made.entry = with_room_on(*this, [&] { return made.program->kernel(std::string(entry_name)); });
  PLAIT_INVARIANT(made.entry != nullptr);
  return *kernels_.try_emplace(std::move(own_key), std::move(made)).first->second.entry;
}

std::shared_ptr<Program> Gpu::compile(const std::string& source,
                                      std::span<const std::string> options) {
  return with_room_on(*this, [&] { return std::make_shared<Program>(driver(), source, options); });
}

std::shared_ptr<Program> Gpu::load(const std::string& binary) {
  return with_room_on(*this, [&] { return std::make_shared<Program>(driver(), binary); });
}

Device::Memory Gpu::memory() const {
  leftovers_->drop_all_finished();
  pool_->shed_excess();
  return pool_->memory();
}

void Gpu::empty_cache() {
  leftovers_->wait_for_all();
  pool_->shrink_to(0);
}

Ref<Buffer> Gpu::allocate(int64_t bytes) {
  const std::shared_ptr<GpuStream> current = stream();
  if (Ref<Buffer> buffer = pool_->allocate(bytes, *current)) return buffer;
  const auto sized = [](int64_t count) { return describe_bytes(static_cast<double>(count)); };
  const std::string failure = concat("unable to allocate ", sized(bytes), " on ", name());
  if (bytes > pool_->largest()) {
    throw MemoryError(failure, ", which allows ", sized(pool_->largest()), " for one array");
  }
  empty_cache();
  if (Ref<Buffer> buffer = pool_->allocate(bytes, *current)) return buffer;
  const Memory use = pool_->memory();
  throw MemoryError(failure, ", where arrays take ", sized(use.used), " of ", sized(use.total));
}

Ref<Buffer> Gpu::borrow(Handle memory, int64_t bytes, std::shared_ptr<const void> owner) {
  health_->check();
  return leftovers_->borrow(*this, traits_.dialect, memory, bytes, std::move(owner));
}

void Gpu::keep_until_done(std::shared_ptr<const void> object) {
  const std::shared_ptr<GpuStream> current = stream();
  leftovers_->keep(std::move(object), {current, current->submitted()});
}

/// Queues one piece of work on the current stream, after every earlier use of its buffers.
void Gpu::submit(std::span<Buffer* const> buffers, FunctionRef<void(Queue&)> work) {
  const std::shared_ptr<GpuStream> current = stream();
  with_room_on(*this, [&] {
    for (Buffer* buffer : buffers) {
      PLAIT_INVARIANT(buffer->device() == this);
      const LastUse& use = device_buffer(*buffer).last_use();
      const std::shared_ptr<GpuStream> other = use.stream.lock();
      if (other && other != current) current->wait(other->event_after(use.number));
    }
    const int64_t number = current->submit(work);
    for (Buffer* buffer : buffers) device_buffer(*buffer).last_use() = {current, number};
  });
  leftovers_->drop_oldest_finished();
}

void Gpu::launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) {
  if (std::ranges::count(grid.blocks, 0) > 0) return;
  SmallVector<Buffer*, usual_buffer_count> buffers;
  for (const Arguments::Item& item : arguments.items()) {
    if (item.buffer != nullptr) buffers.push_back(item.buffer);
  }
  submit(buffers, [&](Queue& queue) { queue.launch(kernel, grid, arguments); });
}

bool Gpu::multiply(const Product& product) {
  if (std::min({product.rows, product.columns, product.depth, product.count}) == 0) return false;
  if (driver().needs_preparing(product)) {
    const HoldsUpExit compiling;
    run_unlocked([&] { driver_->prepare(product); });
  }
  const std::array buffers{product.a.first.buffer, product.b.first.buffer, product.c.first.buffer};
  bool is_queued = false;
  submit(buffers, [&](Queue& queue) { is_queued = queue.multiply(product); });
  return is_queued;
}

void Gpu::copy(Address to, Address from, int64_t bytes) {
  if (bytes == 0) return;
  PLAIT_INVARIANT(lies_within_buffer(to, bytes) && lies_within_buffer(from, bytes));
  stream()->keep_pace();
  submit(std::array{to.buffer, from.buffer}, [&](Queue& queue) { queue.copy(to, from, bytes); });
}

void Gpu::upload(Address to, const std::byte* from, int64_t bytes) {
  if (bytes == 0) return;
  PLAIT_INVARIANT(lies_within_buffer(to, bytes));
  const bool is_direct =
      bytes > largest_staged_upload ||
      (bytes >= smallest_direct_upload && device_buffer(*to.buffer).last_use().is_over());
  if (!is_direct) return upload_staged(to, from, bytes);
  transfer_now(*to.buffer, [&](Queue& queue) { queue.upload(to, from, bytes); });
}

void Gpu::upload_staged(Address to, const std::byte* from, int64_t bytes) {
  const std::shared_ptr<std::byte[]> staged = driver().allocate_staging(bytes);
  std::memcpy(staged.get(), from, bytes);
  stream()->keep_pace();
  leftovers_->wait_until_within(staging_limit - bytes);
  submit(std::array{to.buffer}, [&](Queue& queue) { queue.upload(to, staged.get(), bytes); });
  leftovers_->keep(staged, device_buffer(*to.buffer).last_use(), bytes);
}

void Gpu::download(std::byte* to, Address from, int64_t bytes) {
  if (bytes == 0) return;
  PLAIT_INVARIANT(lies_within_buffer(from, bytes));
  transfer_now(*from.buffer, [&](Queue& queue) { queue.download(to, from, bytes); });
}

/// The long wait, for the work on the buffer, is the one that can be interrupted. A transfer can't
/// be, since it would go on using the caller's memory.
void Gpu::transfer_now(Buffer& buffer, FunctionRef<void(Queue&)> transfer) {
  const Ref<Buffer> held(&buffer);
  wait_for(buffer);
  if (!transfers_) transfers_ = driver().make_queue();
  run_unlocked([&] {
    transfer(*transfers_);
    transfers_->finish();
  });
}

void Gpu::wait_for(Buffer& buffer) {
  health_->check();
  device_buffer(buffer).last_use().synchronize();
  health_->check();
  leftovers_->drop_oldest_finished();
}

Handle Gpu::stream_handle() { return stream()->handle(); }

Owned<Queue> Gpu::borrow_queue(Handle foreign_stream) {
  Owned<Queue> queue = driver().borrow_queue(foreign_stream);
  if (!queue) throw ValueError(name(), " can't share streams with another library");
  return queue;
}

void Gpu::hand_over(Buffer& buffer, Handle foreign_stream) {
  const Owned<Queue> foreign = borrow_queue(foreign_stream);
  const LastUse& use = device_buffer(buffer).last_use();
  if (const std::shared_ptr<GpuStream> own = use.stream.lock()) {
    own->hold_back(*foreign, use.number);
  }
}

void Gpu::take_over(Buffer& buffer, Handle foreign_stream) {
  const std::unique_ptr<Marker> marker = borrow_queue(foreign_stream)->mark();
  submit(std::array{&buffer}, [&](Queue& queue) { queue.wait(*marker); });
}

}  // namespace plait::gpu

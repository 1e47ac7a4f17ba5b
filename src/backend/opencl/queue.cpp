#include "backend/opencl/queue.h"

#include <array>
#include <utility>
#include <vector>

#include "backend/opencl/program.h"
#include "base/error.h"
#include "device/cpu_stream.h"
#include "device/devices.h"

namespace plait::opencl {
namespace {

constexpr cl::Bool without_blocking = 0;

class Marker final : public gpu::Marker {
 public:
  explicit Marker(Unique<cl::Event> event) : event_(std::move(event)) {}

  cl::Event event() const { return event_.get(); }

  bool is_reached() const override {
    const auto status =
        ask<cl::Status>(api().event_info, event(), cl::event_command_execution_status);
    if (status < 0) throw RuntimeError("an OpenCL command ended with ", name_of(status));
    return status == cl::complete;
  }

 private:
  Unique<cl::Event> event_;
};

/// An event that is reached when this is destroyed.
class Gate {
 public:
  explicit Gate(cl::Context context) : event_(api().create_user_event(context)) {}
  ~Gate() { api().set_user_event.unchecked(event(), cl::complete); }

  cl::Event event() const { return event_.get(); }

 private:
  Unique<cl::Event> event_;
};

/// Returns the sub-buffers that it has made, which are needed until the launch is queued.
std::vector<Unique<cl::Memory>> set_arguments(cl::Kernel kernel, const gpu::Arguments& arguments) {
  std::vector<Unique<cl::Memory>> parts;
  cl::Count index = 0;
  for (const auto& [buffer, start, size, is_shared] : arguments.items()) {
    if (buffer == nullptr) {
      api().set_argument(kernel, index++, size, is_shared ? nullptr : arguments.bytes() + start);
      continue;
    }
    cl::Memory memory = memory_of(*buffer);
    const auto length = static_cast<size_t>(buffer->size());
    if (start > 0 && start < length) {  // Nothing may be read through a pointer to the end.
      const cl::BufferRegion region{start, length - start};
      memory = parts
                   .emplace_back(api().create_sub_buffer(memory, cl::Flags{0},
                                                         cl::buffer_create_type_region, &region))
                   .get();
    }
    api().set_argument(kernel, index++, sizeof(cl::Memory), &memory);
  }
  return parts;
}

class Queue final : public gpu::Queue {
 public:
  Queue(cl::Context context, cl::Device device, const Blas& blas)
      : context_(context), blas_(blas), queue_(api().create_queue(context, device, cl::Flags{0})) {}

  gpu::Handle handle() const override { return queue_.get(); }

  std::unique_ptr<gpu::Marker> mark() override { return std::make_unique<Marker>(place_event()); }

  void wait(const gpu::Marker& marker) override {
    wait_for(static_cast<const Marker&>(marker).event());
  }

  /// OpenCL's own callbacks must not block, and don't hold back later work.
  void call_on_host(std::function<void()> function) override {
    struct Call {
      Gate end;  // The first member goes last, so the function is destroyed before it opens.
      Unique<cl::Event> start;
      std::function<void()> function;
    };
    std::shared_ptr<Call> call(new Call{Gate(context_), place_event(), std::move(function)});
    wait_for(call->end.event());
    worker_->call_on_host([call = std::move(call)] {
      const cl::Event start = call->start.get();
      api().wait_for_events.unchecked(1, &start);  // The stream's markers report a failure.
      call->function();
    });
  }

  void upload(Address to, const std::byte* from, int64_t bytes) override {
    enqueue(api().write, memory_of(*to.buffer), without_blocking, to.offset, bytes, from);
  }

  void download(std::byte* to, Address from, int64_t bytes) override {
    enqueue(api().read, memory_of(*from.buffer), without_blocking, from.offset, bytes, to);
  }

  void copy(Address to, Address from, int64_t bytes) override {
    enqueue(api().copy, memory_of(*from.buffer), memory_of(*to.buffer), from.offset, to.offset,
            bytes);
  }

  void launch(const gpu::Kernel& kernel, const gpu::Grid& grid,
              const gpu::Arguments& arguments) override {
    std::array<size_t, 3> all{};
    std::array<size_t, 3> block{};
    cl::Count axes = 1;
    for (cl::Count axis = 0; axis < all.size(); ++axis) {
      block[axis] = grid.threads[axis];
      if (__builtin_mul_overflow(grid.blocks[axis], grid.threads[axis], &all[axis])) {
        check(cl::invalid_global_work_size, api().launch.name);
      }
      if (all[axis] != 1) axes = axis + 1;
    }
    const cl::Kernel entry = handle_of(kernel);
    const auto parts = set_arguments(entry, arguments);
    enqueue(api().launch, entry, axes, nullptr, all.data(), block.data());
  }

  bool multiply(const gpu::Product& product) override {
    if (!blas_.multiply(queue_.get(), product)) return false;
    api().flush(queue_.get());
    return true;
  }

  void finish() override { api().finish(queue_.get()); }

 private:
  /// A driver may hold a command back until the queue is flushed.
  template <class Command, class... Arguments>
  void enqueue(const Command& command, Arguments... arguments) {
    command(queue_.get(), arguments..., cl::Count{0}, nullptr, nullptr);
    api().flush(queue_.get());
  }

  Unique<cl::Event> place_event() {
    cl::Event placed = nullptr;
    api().marker(queue_.get(), cl::Count{0}, nullptr, &placed);
    Unique<cl::Event> event(placed);
    api().flush(queue_.get());
    return event;
  }

  void wait_for(cl::Event event) {
    api().barrier(queue_.get(), cl::Count{1}, &event, nullptr);
    api().flush(queue_.get());
  }

  cl::Context context_;
  const Blas& blas_;
  Unique<cl::Queue> queue_;
  std::shared_ptr<Stream> worker_ = make_cpu_stream(cpu_device());
};

}  // namespace

std::unique_ptr<gpu::Queue> make_queue(cl::Context context, cl::Device device, const Blas& blas) {
  return std::make_unique<Queue>(context, device, blas);
}

}  // namespace plait::opencl

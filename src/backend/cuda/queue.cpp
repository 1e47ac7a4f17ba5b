#include "backend/cuda/queue.h"

#include <utility>

#include "backend/cuda/exchange.h"
#include "backend/cuda/module.h"

namespace plait::cuda {
namespace {

DevicePointer pointer_to(Address address) {
  return reinterpret_cast<DevicePointer>(address.buffer->data()) + address.offset;
}

class Marker final : public gpu::Marker {
 public:
  /// The context must be current.
  explicit Marker(ContextHandle context) : context_(context) {
    api().create_event(&event_, without_timing);
  }

  ~Marker() override { release(context_, api().destroy_event, event_); }

  EventHandle event() const { return event_; }

  bool is_reached() const override {
    const Within within(context_);
    return api().query_event.succeeds_unless(Status::not_ready, event_);
  }

 private:
  ContextHandle context_;
  EventHandle event_ = nullptr;
};

class Queue final : public gpu::Queue {
 public:
  Queue(Context& context, std::shared_ptr<Lane> lane) : context_(context), lane_(std::move(lane)) {}

  gpu::Handle handle() const override { return lane_->stream; }

  std::unique_ptr<gpu::Marker> mark() override {
    const Within within(context_.handle());
    auto marker = std::make_unique<Marker>(context_.handle());
    if (reinterpret_cast<StreamNumber>(lane_->stream) != every_stream) {
      api().record_event(marker->event(), lane_->stream);
    } else if (api().record_all) {
      (*api().record_all)(context_.handle(), marker->event());
    } else {
      api().synchronize_all();  // An event that was never recorded counts as reached.
    }
    return marker;
  }

  void wait(const gpu::Marker& marker) override {
    const Within within(context_.handle());
    api().wait_for_event(lane_->stream, static_cast<const Marker&>(marker).event(), 0);
  }

  void call_on_host(std::function<void()> function) override {
    const Within within(context_.handle());
    const std::lock_guard lock(lane_->mutex);
    if (!lane_->gate) lane_->gate.emplace(lane_->stream);
    lane_->gate->call(std::move(function));
  }

  void upload(Address to, const std::byte* from, int64_t bytes) override {
    const Within within(context_.handle());
    api().upload(pointer_to(to), from, bytes, lane_->stream);
  }

  void download(std::byte* to, Address from, int64_t bytes) override {
    const Within within(context_.handle());
    api().download(to, pointer_to(from), bytes, lane_->stream);
  }

  void copy(Address to, Address from, int64_t bytes) override {
    const Within within(context_.handle());
    api().copy(pointer_to(to), pointer_to(from), bytes, lane_->stream);
  }

  void launch(const gpu::Kernel& kernel, const gpu::Grid& grid,
              const gpu::Arguments& arguments) override {
    const Within within(context_.handle());
    static_cast<const Kernel&>(kernel).launch(lane_->stream, grid, arguments);
  }

  bool multiply(const gpu::Product& product) override {
    if (!is_inexact(product.dtype) || context_.blas() == nullptr) return false;
    const Within within(context_.handle());
    const std::lock_guard lock(lane_->mutex);
    if (!lane_->blas) lane_->blas.emplace(*context_.blas(), lane_->stream);
    return lane_->blas->multiply(product);
  }

  void finish() override {
    const Within within(context_.handle());
    api().synchronize(lane_->stream);
  }

 private:
  Context& context_;
  std::shared_ptr<Lane> lane_;
};

}  // namespace

std::unique_ptr<gpu::Queue> make_queue(Context& context) {
  return std::make_unique<Queue>(context, context.take_lane());
}

std::unique_ptr<gpu::Queue> borrow_queue(Context& context, StreamHandle stream) {
  auto lane = std::make_shared<Lane>();
  lane->stream = stream;
  return std::make_unique<Queue>(context, std::move(lane));
}

}  // namespace plait::cuda

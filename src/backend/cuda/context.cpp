#include "backend/cuda/context.h"

#include <bit>
#include <utility>

namespace plait::cuda {
namespace {

/// The system can't page it out. This is more than is in flight while the host keeps the bus busy.
constexpr size_t max_pinned_bytes = size_t{256} << 20;

template <class T>
T take_last(std::vector<T>& items) {
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

}  // namespace

Context::Context(Card card, int toolkit) : toolkit_(toolkit) {
  api().retain_primary_context(&handle_, card);
}

const BlasApi* Context::blas() {
  std::call_once(blas_is_loaded_, [this] { blas_ = load_blas(toolkit_); });
  return blas_.get();
}

std::shared_ptr<Lane> Context::take_lane() {
  const auto give_back = [this](Lane* lane) {
    const std::lock_guard lock(mutex_);
    idle_lanes_.emplace_back(lane);
  };
  if (std::unique_lock lock(mutex_); !idle_lanes_.empty()) {
    Lane* lane = take_last(idle_lanes_).release();
    lock.unlock();
    return {lane, give_back};
  }
  auto lane = std::make_unique<Lane>();
  const Within within(handle_);
  // PyTorch and CuPy work on the legacy stream, so memory that is shared with them can't be raced
  // for. plait's own streams still run side by side.
  api().create_stream(&lane->stream, in_step_with_legacy);
  return {lane.release(), give_back};
}

std::shared_ptr<std::byte[]> Context::take_pinned(int64_t bytes) {
  const size_t size = std::bit_ceil(static_cast<size_t>(bytes));
  void* block = nullptr;
  if (const std::lock_guard lock(mutex_); !idle_pinned_[size].empty()) {
    block = take_last(idle_pinned_[size]);
  } else {
    if (pinned_bytes_ + size > max_pinned_bytes) return nullptr;
    const Within within(handle_);
    if (!api().allocate_pinned.succeeds_unless(Status::out_of_memory, &block, size, 0)) {
      return nullptr;
    }
    pinned_bytes_ += size;
  }
  return {static_cast<std::byte*>(block), [this, size](std::byte* idle) {
            const std::lock_guard lock(mutex_);
            idle_pinned_[size].push_back(idle);
          }};
}

}  // namespace plait::cuda

#include "backend/gpu/leftovers.h"

#include <utility>

namespace plait::gpu {

class Leftovers::Borrowed final : public DeviceBuffer {
 public:
  Borrowed(Leftovers& leftovers, Device& device, Dialect dialect, Handle memory, int64_t bytes,
           std::shared_ptr<const void> owner)
      : DeviceBuffer(device, dialect, memory, bytes), leftovers_(leftovers) {
    owner_.push_back(make_entry(std::move(owner), {}, 0));
  }

  bool is_visible_outside() const override { return true; }

 private:
  void destroy() noexcept override {
    if (!last_use().is_over()) {
      owner_.front().until = last_use();
      leftovers_.entries_.splice(leftovers_.entries_.end(), owner_);
    }
    delete this;
  }

  Leftovers& leftovers_;
  std::list<Entry> owner_;  ///< One entry, which can be handed on without allocating.
};

Leftovers::Entry Leftovers::make_entry(std::shared_ptr<const void> object, LastUse until,
                                       int64_t bytes) {
  return {std::make_unique<std::shared_ptr<const void>>(std::move(object)), std::move(until),
          bytes};
}

Ref<Buffer> Leftovers::borrow(Device& device, Dialect dialect, Handle memory, int64_t bytes,
                              std::shared_ptr<const void> owner) {
  return make_ref<Borrowed>(*this, device, dialect, memory, bytes, std::move(owner));
}

void Leftovers::keep(std::shared_ptr<const void> object, LastUse until, int64_t bytes) {
  entries_.push_back(make_entry(std::move(object), std::move(until), bytes));
  bytes_ += bytes;
}

void Leftovers::drop(std::list<Entry>::iterator entry) {
  // It leaves the list before it dies, since it may hold a buffer that then joins the list.
  const Entry dying = std::move(*entry);
  entries_.erase(entry);
  bytes_ -= dying.bytes;
}

void Leftovers::drop_oldest_finished() {
  while (!entries_.empty() && entries_.front().until.is_known_to_be_over()) drop(entries_.begin());
}

void Leftovers::drop_all_finished() {
  for (auto next = entries_.begin(); next != entries_.end();) {
    if (const auto entry = next++; entry->until.is_over()) drop(entry);
  }
}

void Leftovers::wait_until_within(int64_t bytes) {
  while (bytes_ > bytes) {
    drop_all_finished();
    if (bytes_ > bytes) entries_.front().until.synchronize();
  }
}

void Leftovers::wait_for_all() {
  for (drop_all_finished(); !entries_.empty(); drop_all_finished()) {
    entries_.front().until.synchronize();
  }
}

}  // namespace plait::gpu

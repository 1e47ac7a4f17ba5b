#include "array/evaluation/submission.h"

#include <algorithm>
#include <forward_list>
#include <vector>

#include "array/evaluation/action.h"
#include "array/evaluation/booking.h"
#include "array/evaluation/evaluate.h"
#include "array/primitive.h"
#include "array/sharing.h"
#include "array/write.h"
#include "device/device.h"

namespace plait {
namespace {

/// A storage up to this size is copied for less than it costs to wait for a worker.
constexpr int64_t trivial_copy_bytes = int64_t{64} << 10;

/// All that one piece of work does with one storage.
struct Usage {
  Storage* storage;
  bool is_written = false;
  int64_t bytes_written = 0;

  Node& node() const { return *storage->node(); }
};

using Usages = SmallVector<Usage, 8>;

int index_in(const Usages& usages, const Access& access) {
  const auto usage = std::ranges::find(usages, &access.array->storage(), &Usage::storage);
  return static_cast<int>(usage - usages.begin());
}

Usages usages_of(std::span<const Access> operands) {
  Usages usages;
  for (const Access& access : operands) {
    const int index = index_in(usages, access);
    if (index == usages.size()) usages.push_back({&access.array->storage()});
    if (!access.is_written) continue;
    usages[index].is_written = true;
    usages[index].bytes_written += access.array->size() * itemsize(access.array->dtype());
  }
  return usages;
}

// Each step of preparation may let other threads in, so it says whether it did anything, and the
// work starts only after a round in which none did.

bool compute_pending(const Usages& usages, bool queued_too) {
  std::vector<Ref<Node>> pending;
  for (const Usage& usage : usages) {
    const bool is_on_its_way = !queued_too && find_booking(usage.node()) != nullptr;
    if (usage.node().is_pending() && !is_on_its_way) pending.push_back(usage.storage->node());
  }
  if (!pending.empty()) evaluate(pending);
  return !pending.empty();
}

bool clear_the_way(const Usage& usage) {
  if (!usage.is_written || usage.storage->is_ready_to_write()) return false;
  make_ready_to_write(*usage.storage);
  return true;
}

/// Whether only the storage and its booking refer to the node.
bool is_unread(const Node& node, const Booking* booking) {
  return node.reference_count() == (booking != nullptr ? 2 : 1);
}

/// Others who need the old contents are best served by a copy that the stream makes, since
/// computing them could mean waiting. But a loop that writes rows must not copy the matrix.
bool clear_the_way_to_queue(const Usage& usage, bool is_idle) {
  if (usage.storage->is_being_written() || is_idle) return clear_the_way(usage);
  const bool is_cheap_to_copy =
      usage.node().bytes() <= std::max(trivial_copy_bytes, 2 * usage.bytes_written);
  if (is_cheap_to_copy || is_unread(usage.node(), find_booking(usage.node()))) return false;
  return clear_the_way(usage);
}

/// One storage's part in queued work.
class Part {
 public:
  Part(const Usage& usage, Stream& stream, Staging& staging)
      : storage_(*usage.storage), before_(storage_.node().get()) {
    const Booking* const booking = find_booking(*before_);
    Buffer* const memory = (before_->is_pending() ? booking->memory : before_->buffer()).get();
    base_ = memory != nullptr ? memory->data() : before_->data();
    is_in_place_ = usage.is_written && is_unread(*before_, booking) && memory != nullptr &&
                   memory->is_reusable();
    if (booking != nullptr) (is_in_place_ ? booking->users : booking->writer).hold_back(stream);
    if (!usage.is_written) return;

    after_ = queued_result(before_->bytes());
    memory_ = is_in_place_ ? Ref(memory) : allocate(before_->bytes());
    if (!is_in_place_) staging.copy_first(memory_->data(), base_, before_->bytes());
    base_ = memory_->data();
  }

  std::byte* base() const { return base_; }

  void commit(const Stream& stream, const SharedEvent& end) {
    is_in_place_ ? cancel_booking(*before_) : book(Ref(before_)).users.add(stream, end);
    if (!after_) return;
    Booking& booking = book(after_);
    booking.users.add(stream, end);
    booking.memory = std::move(memory_);
    booking.writer.add(stream, end);
    storage_.replace(std::move(after_));
  }

 private:
  Storage& storage_;
  Node* before_;
  Ref<Node> after_;
  Ref<Buffer> memory_;
  std::byte* base_;
  bool is_in_place_;
};

SharedEvent queue_prepared(Stream& stream, std::span<const Access> operands, const Usages& usages,
                           std::function<void(Addresses)> work) {
  Staging staging;
  std::vector<Part> parts;
  parts.reserve(usages.size());
  for (const Usage& usage : usages) parts.emplace_back(usage, stream, staging);
  std::vector<Ref<Node>> copies;
  for (const Access& access : operands) {
    Ref<Buffer> copy = staging.add(access, parts[index_in(usages, access)].base());
    if (copy) copies.push_back(Node::computed(std::move(copy)));
  }

  SharedEvent end = stream.call_on_host(
      [staging = std::move(staging), work = std::move(work)] { staging.run(work); });
  for (Part& part : parts) part.commit(stream, end);
  for (const Ref<Node>& copy : copies) book(copy).users.add(stream, end);
  return end;
}

/// Packed copies of operands, as arrays on their own device.
class PackedCopies {
 public:
  /// Equal views share a copy, as they would an address.
  Access stand_in(const Access& access) {
    const Array& array = *access.array;
    if (!access.is_staged || array.size() == 0) return access;
    auto copy = std::ranges::find_if(copies_, [&](const Copy& other) {
      return &other.original->storage() == &array.storage() &&
             other.original->dtype() == array.dtype() && other.original->shape() == array.shape() &&
             same_places(other.original->layout(), array.layout());
    });
    if (copy == copies_.end()) {
      const Layout layout = c_layout(array.shape(), itemsize(array.dtype()));
      copies_.push_front({&array, arrange(array, array.dtype(), layout)});
      copy = copies_.begin();
    }
    if (access.is_written) copy->written = &array;
    return {&copy->packed, access.is_written, false};
  }

  void write_back() const {
    for (const Copy& copy : copies_) {
      if (copy.written != nullptr) assign(*copy.written, copy.packed);
    }
  }

 private:
  struct Copy {
    const Array* original;
    Array packed;
    const Array* written = nullptr;  ///< An equal view may be read-only.
  };

  std::forward_list<Copy> copies_;
};

}  // namespace

void run_after(Stream& stream, std::span<const Access> operands,
               FunctionRef<void(Addresses)> work) {
  stream.synchronize();
  const Usages usages = usages_of(operands);
  while (compute_pending(usages, true) || std::ranges::any_of(usages, clear_the_way)) {
  }

  Staging staging;
  std::vector<Ref<Node>> in_use;
  in_use.reserve(2 * operands.size());
  for (const Access& access : operands) {
    const Ref<Node>& node = access.array->storage().node();
    in_use.push_back(node);
    if (Ref<Buffer> copy = staging.add(access, node->data())) {
      in_use.push_back(Node::computed(std::move(copy)));
    }
  }
  std::forward_list<WriteInFlight> writes;
  for (const Usage& usage : usages) {
    if (usage.is_written) writes.emplace_front(*usage.storage);
  }
  run_unlocked([&] { staging.run(work); });
}

SharedEvent queue_on(Stream& stream, std::span<const Access> operands,
                     std::function<void(Addresses)> work) {
  const Usages usages = usages_of(operands);
  const auto is_shared = [](const Usage& usage) { return usage.storage->is_shared(); };
  const auto clear = [&](const Usage& usage) {
    return usage.is_written && clear_the_way_to_queue(usage, stream.device().queued() == 0);
  };
  do {
    if (std::ranges::any_of(usages, is_shared)) return nullptr;
  } while (stream.wait_for_room() || wait_for_booked_memory() || compute_pending(usages, false) ||
           std::ranges::any_of(usages, clear));
  return queue_prepared(stream, operands, usages, std::move(work));
}

void launch_on(Stream& stream, std::span<const Access> operands,
               FunctionRef<void(std::span<const Address>)> launch) {
  PackedCopies copies;
  std::vector<Access> passed;
  for (const Access& access : operands) passed.push_back(copies.stand_in(access));
  const Usages usages = usages_of(passed);
  while (stream.wait_for_room() || compute_pending(usages, true) ||
         std::ranges::any_of(usages, clear_the_way)) {
  }

  std::vector<Address> addresses;
  for (const Access& access : passed) {
    const Array& array = *access.array;
    addresses.push_back(address_of(*array.storage().node()) +
                        (array.size() > 0 ? array.layout().offset : 0));
  }
  const Uninterrupted cannot_be_undone;
  launch(addresses);
  copies.write_back();
}

}  // namespace plait

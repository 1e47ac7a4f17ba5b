#include "array/sharing.h"

#include "array/evaluation/booking.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/readers.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "base/host.h"

namespace plait {
namespace {

/// One step towards a storage whose node is computed and is referred to by nothing else. Returns
/// whether it is there.
bool detach(Storage& storage) {
  wait_until([&] { return !storage.is_being_written(); });
  if (storage.is_ready_to_write()) return true;
  if (storage.node()->is_pending()) {
    evaluate(Ref(storage.node()));
    return false;
  }
  if (wait_for_users(*storage.node())) return false;
  const int64_t bytes = storage.node()->bytes();
  const Layout whole = c_layout({bytes}, 1);
  const Readers readers = find_readers(storage, {storage.node()->data(), whole, 1});
  if (readers.immovable || readers.nodes.empty() || readers.bytes > bytes) {
    relocate(storage);
  } else {
    evaluate(readers.nodes);
  }
  return false;
}

}  // namespace

void make_ready_to_write(Storage& storage) {
  while (!detach(storage)) {
  }
}

Export::Export(const Array& array) : array_(array) {
  refuse_if_traced(array, "sharing memory");
  make_ready_to_write(array_.storage());
  begin(array_.storage());
}

Export::~Export() { end(array_.storage()); }

void Export::make_permanent() const {
  constexpr int never_ending = 1 << 30;  // A bit above any count, so that it is added only once.
  array_.storage().exports_ |= never_ending;
}

Array wrap_foreign(Ref<Buffer> buffer, Layout layout, DType dtype, bool writable) {
  if (buffer->device() != nullptr) accelerators_in_use = true;
  return {make_ref<Storage>(Node::computed(std::move(buffer))), std::move(layout), dtype, writable};
}

bool may_share_memory(const Array& a, const Array& b) {
  if (a.device() != b.device()) return false;
  // Two private storages may hold one node, but only until either is written.
  const bool same_storage = &a.storage() == &b.storage();
  if (!same_storage && !(a.storage().is_shared() && b.storage().is_shared())) return false;
  return may_overlap({a.storage().node()->data(), a.layout(), itemsize(a.dtype())},
                     {b.storage().node()->data(), b.layout(), itemsize(b.dtype())});
}

}  // namespace plait

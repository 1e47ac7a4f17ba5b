#include "array/storage.h"

#include "array/evaluation/deferral.h"

namespace plait {

void Storage::tell_of_release() {
  if (trace_slot_ >= 0) drop_trace();
  if (node_->bytes() > small_size) note_release(*node_);
}

void Storage::replace(Ref<Node> node) {
  node->add_holder();
  node_->remove_holder();
  note_release(*node_);
  node_ = std::move(node);
}

}  // namespace plait

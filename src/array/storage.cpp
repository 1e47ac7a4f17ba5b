#include "array/storage.h"

#include "array/deferral.h"

namespace plait {

Storage::~Storage() {
  if (trace_slot_ >= 0) drop_trace();
  node_->remove_holder();
  if (node_->bytes() > small_size) note_release(*node_);
}

void Storage::replace(Ref<Node> node) {
  node->add_holder();
  node_->remove_holder();
  note_release(*node_);
  node_ = std::move(node);
}

}  // namespace plait

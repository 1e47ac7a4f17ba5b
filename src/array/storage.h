/// The memory that an array and its views have in common: a mutable cell that holds one node.
#pragma once

#include "base/pooled.h"
#include "base/ref.h"
#include "graph/node.h"

namespace plait {

class Storage : public Pooled<Storage> {
 public:
  explicit Storage(Ref<Node> node) : node_(std::move(node)) { node_->add_holder(); }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  const Ref<Node>& node() const { return node_; }

  /// Gives the storage other contents, of the same size and arrangement.
  void replace(Ref<Node> node);

  /// Whether code outside plait can see the memory. If so the node is computed, is never replaced,
  /// and has no pending reader from one statement to the next.
  bool is_shared() const {
    return exports_ > 0 || (node_->buffer() && node_->buffer()->is_visible_outside());
  }

  /// Whether a thread is writing to it with the engine lock released. Other writers must wait.
  bool is_being_written() const { return being_written_; }

  /// Whether the memory can be written this moment, with nothing to wait for or to preserve.
  bool is_ready_to_write() const {
    return !node_->is_pending() && !being_written_ &&
           (node_->reference_count() == 1 || is_shared());
  }

  bool is_traced() const { return false; }

  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) delete this;
  }

 private:
  friend class Export;
  friend class WriteInFlight;

  Ref<Node> node_;
  int references_ = 0;
  int exports_ = 0;
  bool being_written_ = false;
};

/// Marks a storage as being written, for as long as it lives.
class WriteInFlight {
 public:
  explicit WriteInFlight(Storage& storage) : storage_(storage) { storage_.being_written_ = true; }
  WriteInFlight(const WriteInFlight&) = delete;
  WriteInFlight& operator=(const WriteInFlight&) = delete;
  ~WriteInFlight() { storage_.being_written_ = false; }

 private:
  Storage& storage_;
};

}  // namespace plait

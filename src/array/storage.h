/// The memory that an array and its views have in common: a mutable cell that holds one node.
#pragma once

#include "base/host.h"
#include "base/pooled.h"
#include "base/ref.h"
#include "graph/node.h"

namespace plait {

class Array;
class Trace;

class Storage : public Pooled<Storage> {
 public:
  explicit Storage(Ref<Node> node) : node_(std::move(node)) { node_->add_holder(); }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    node_->remove_holder();
    if (trace_slot_ >= 0 || node_->use_count() > 0) tell_of_release();
  }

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

  /// Whether a transform is recording what is done with it. The rest is in array/tracing/trace.h.
  bool is_traced() const { return escaped_ || (any_traced && has_live_trace()); }

  /// Whether it was batched by a `vmap` that has ended. Then nothing may use it.
  bool has_escaped() const { return escaped_; }
  void mark_escaped() { escaped_ = true; }

  void drop_trace();

  /// When it was made, by `clock`. A transform can tell by that which arrays came from outside.
  uint64_t birth() const { return birth_; }
  void set_birth(uint64_t time) { birth_ = time; }

  static inline uint64_t clock = 1;  ///< Advances with each transform and each recorded step.
  static inline bool any_traced = false;

  int reference_count() const { return references_; }
  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) delete this;
  }

 private:
  friend class Export;
  friend class WriteInFlight;
  friend Trace* trace_of(const Array& array);
  friend void set_trace(const Array& array, Ref<Trace> trace);

  bool has_live_trace() const;
  void tell_of_release();

  Ref<Node> node_;
  uint64_t birth_ = clock;
  int trace_slot_ = -1;
  int references_ = 0;
  int exports_ = 0;
  bool being_written_ = false;
  bool escaped_ = false;
};

/// Marks a storage as being written, and holds off interrupts, for as long as it lives.
class WriteInFlight {
 public:
  explicit WriteInFlight(Storage& storage) : storage_(storage) { storage_.being_written_ = true; }
  WriteInFlight(const WriteInFlight&) = delete;
  WriteInFlight& operator=(const WriteInFlight&) = delete;
  ~WriteInFlight() { storage_.being_written_ = false; }

 private:
  Storage& storage_;
  Uninterrupted cannot_be_undone_;
};

}  // namespace plait

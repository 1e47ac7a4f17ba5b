/// The lazy graph. A node stands for the contents of one block of memory, which are either computed
/// or pending on an operation. Nodes refer to values and never to storages, so what a node stands
/// for never changes, as far as anything that still reads it can tell. Needs the engine lock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/dtype.h"
#include "base/layout.h"
#include "base/pooled.h"
#include "base/ref.h"
#include "device/allocator.h"
#include "ops/op.h"

namespace plait {

class Node;

/// Some elements of a node. Views live here, on the graph's edges, and so cost no node.
struct Value {
  Ref<Node> node;
  Layout layout;
  DType dtype;

  const Dims& shape() const { return layout.shape; }

  /// The first element, once the node is in main memory.
  std::byte* data() const;
};

/// An input of a pending node, and a link in the list of those that read the same node.
class Use : public Value, public Pooled<Use> {
 public:
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  Node* user() const { return user_; }
  const Use* next() const { return next_; }

 private:
  friend Node;
  Use(Value value, Node* user);
  ~Use();

  Node* user_;
  Use* next_;
  Use** link_;  ///< The pointer that points here.
};

class Node : public Pooled<Node> {
 public:
  /// A computed node of undefined contents. Up to one element's worth needs no buffer.
  static Ref<Node> allocated(int64_t bytes) {
    if (bytes > max_itemsize) return computed(allocate(bytes));
    Ref<Node> node = placeholder(bytes);
    node->data_ = node->inline_data_.data();
    return node;
  }

  static Ref<Node> computed(Ref<Buffer> buffer);

  /// A node that counts as computed but has no memory, for planning without running.
  static Ref<Node> placeholder(int64_t bytes, Device* device = nullptr) {
    Ref<Node> node(new Node);
    node->bytes_ = bytes;
    node->device_ = device;
    return node;
  }

  /// `op` of `inputs`, to be laid out as `layout`, which is packed. Element-wise inputs have the
  /// node's shape. A reduction has its input's shape, with 1 along each of `axes`.
  static Ref<Node> pending(const Op& op, DType dtype, Layout layout, std::span<Value> inputs,
                           AxisMask axes = 0, Device* device = nullptr);

  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  bool is_pending() const { return op_ != nullptr; }
  int64_t bytes() const { return bytes_; }

  /// The accelerator that holds it or will compute it, or null for the host.
  Device* device() const { return device_; }

  /// Whether the host can read its elements this moment.
  bool is_in_main_memory() const { return op_ == nullptr && device_ == nullptr; }

  // Of a computed node.
  std::byte* data() const { return data_; }
  const Ref<Buffer>& buffer() const { return buffer_; }

  // Of a pending node.
  const Op& op() const { return *op_; }
  DType dtype() const { return dtype_; }
  const Layout& layout() const { return layout_; }
  AxisMask axes() const { return axes_; }
  std::span<const Use* const> inputs() const { return {inputs_.data(), inputs_.end()}; }
  const Use& input(int index) const { return *inputs_[index]; }

  /// All of a pending node, in its own shape.
  Value value() { return {Ref(this), layout_, dtype_}; }

  /// Grows with each node made, so a pending node's is above those of its pending inputs.
  uint64_t sequence() const { return sequence_; }

  /// Makes the node computed, and lets go of its inputs. With no buffer it is a placeholder.
  void complete(Ref<Buffer> buffer);

  /// Keeps a pending node's value, but takes it from a copy that now exists in a computed node.
  void redirect(Value copy);

  // Who can see the node.
  const Use* first_use() const { return first_use_; }
  int use_count() const { return use_count_; }
  int reference_count() const { return references_; }

  /// Whether a user's array has this value.
  bool is_held() const { return holders_ > 0; }

  /// Whether anything refers to it besides pending nodes.
  bool is_reachable() const { return references_ > use_count_; }

  /// Whether it is memory that only pending work keeps alive.
  bool is_orphan() const { return !is_pending() && holders_ == 0 && use_count_ > 0; }

  void add_holder() { change_count(holders_, +1); }
  void remove_holder() { change_count(holders_, -1); }

  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) is_pending() ? destroy_pending(this) : delete this;
  }

  /// What the scheduler notes about a pending node. None of it affects the value.
  struct Notes {
    int weight = 0;             ///< At least the number of pending nodes that it needs.
    int cost = 0;               ///< Additions per element to compute it from memory, roughly.
    int64_t largest_input = 0;  ///< Elements in the largest array that computing it reads.
    int64_t recomputed = 0;     ///< Elements that loops have computed and not stored.
    int origin = 0;             ///< The line that made it, if a profile was running.
    bool claimed = false;       ///< A running loop is overwriting what it reads.
  } notes;

  /// The pending nodes of the whole process, oldest first.
  static Node* oldest_pending();
  Node* next_pending() const { return newer_; }
  static int pending_count();

  /// The total size of the process's orphans.
  static int64_t orphan_bytes() { return orphan_bytes_; }

 private:
  friend Use;
  friend class Visit;
  Node() = default;
  ~Node() = default;

  static void destroy_pending(Node* node) noexcept;
  void set_inputs(std::span<Value> inputs);
  void drop_inputs();
  void leave_pending_list();

  void change_count(int& count, int change) {
    if (is_orphan()) orphan_bytes_ -= bytes_;
    count += change;
    if (is_orphan()) orphan_bytes_ += bytes_;
  }

  static inline int64_t orphan_bytes_ = 0;

  int references_ = 0;  ///< Every `Ref`, those in uses and storages included.
  int use_count_ = 0;
  int holders_ = 0;  ///< Storages.
  DType dtype_{};
  const Op* op_ = nullptr;
  Device* device_ = nullptr;
  Use* first_use_ = nullptr;
  int64_t bytes_ = 0;
  std::byte* data_ = nullptr;
  Ref<Buffer> buffer_;
  alignas(max_itemsize) std::array<std::byte, max_itemsize> inline_data_;

  SmallVector<Use*, max_arity> inputs_;
  Layout layout_;
  AxisMask axes_ = 0;
  uint64_t sequence_ = 0;
  uint64_t last_visit_ = 0;
  Node* older_ = nullptr;
  Node* newer_ = nullptr;
};

inline std::byte* Value::data() const { return node->data() + layout.offset; }

}  // namespace plait

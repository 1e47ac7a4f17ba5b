#include "graph/node.h"

namespace plait {
namespace {

struct Census {
  Node* oldest_pending = nullptr;
  Node* newest_pending = nullptr;
  int pending_count = 0;
  uint64_t last_sequence = 0;
} census;

/// Nodes that nothing refers to, waiting their turn so that freeing a chain doesn't recurse.
Node* doomed = nullptr;
bool destroying = false;

}  // namespace

Use::Use(Value value, Node* user)
    : Value(std::move(value)), user_(user), next_(node->first_use_), link_(&node->first_use_) {
  if (next_ != nullptr) next_->link_ = &next_;
  *link_ = this;
  node->change_count(node->use_count_, +1);
}

Use::~Use() {
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  node->change_count(node->use_count_, -1);
}

Ref<Node> Node::computed(Ref<Buffer> buffer) {
  Ref<Node> node = placeholder(buffer->size(), buffer->device());
  node->data_ = buffer->data();
  node->buffer_ = std::move(buffer);
  return node;
}

Ref<Node> Node::pending(const Op& op, DType dtype, Layout layout, std::span<Value> inputs,
                        AxisMask axes, Device* device) {
  Ref<Node> node = placeholder(layout.size() * itemsize(dtype), device);
  node->op_ = &op;
  node->dtype_ = dtype;
  node->layout_ = std::move(layout);
  node->axes_ = axes;
  node->sequence_ = ++census.last_sequence;
  node->older_ = std::exchange(census.newest_pending, node.get());
  (node->older_ != nullptr ? node->older_->newer_ : census.oldest_pending) = node.get();
  ++census.pending_count;
  node->set_inputs(inputs);
  return node;
}

void Node::complete(Ref<Buffer> buffer) {
  leave_pending_list();
  op_ = nullptr;
  data_ = buffer ? buffer->data() : nullptr;
  buffer_ = std::move(buffer);
  if (is_orphan()) orphan_bytes_ += bytes_;
  drop_inputs();
}

void Node::redirect(Value copy) {
  drop_inputs();
  op_ = &plait::op<"astype">();
  axes_ = 0;
  notes = {.weight = 1, .cost = 1, .largest_input = layout_.size(), .origin = notes.origin};
  set_inputs({&copy, 1});
}

Node* Node::oldest_pending() { return census.oldest_pending; }
int Node::pending_count() { return census.pending_count; }

void Node::destroy_pending(Node* node) noexcept {
  node->leave_pending_list();
  node->newer_ = std::exchange(doomed, node);
  if (std::exchange(destroying, true)) return;
  while (doomed != nullptr) {
    node = std::exchange(doomed, doomed->newer_);
    node->drop_inputs();
    delete node;
  }
  destroying = false;
}

void Node::set_inputs(std::span<Value> inputs) {
  for (Value& input : inputs) inputs_.push_back(new Use(std::move(input), this));
}

void Node::drop_inputs() {
  for (const Use* input : inputs_) delete input;
  inputs_.clear();
}

void Node::leave_pending_list() {
  (older_ != nullptr ? older_->newer_ : census.oldest_pending) = newer_;
  (newer_ != nullptr ? newer_->older_ : census.newest_pending) = older_;
  --census.pending_count;
}

}  // namespace plait

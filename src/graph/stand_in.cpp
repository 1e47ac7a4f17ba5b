#include "graph/stand_in.h"

#include <vector>

namespace plait {

StandInGraph::StandInGraph() {
  std::unordered_map<const Node*, Ref<Node>> copies;
  // The copies join the same list, after the originals.
  Node* original = Node::oldest_pending();
  for (int left = Node::pending_count(); left > 0; --left, original = original->next_pending()) {
    std::vector<Value> inputs;
    for (const Use* input : original->inputs()) {
      Ref<Node>& copy = copies[input->node.get()];
      if (!copy) copy = Node::placeholder(input->node->bytes(), input->node->device());
      inputs.push_back({copy, input->layout, input->dtype});
    }
    Ref<Node>& copy = copies[original];
    copy = Node::pending(original->op(), original->dtype(), original->layout(), inputs,
                         original->axes(), original->device());
    copy->notes = original->notes;
  }
  for (const auto& [node, copy] : copies) {
    if (!node->is_held()) continue;
    held_.emplace(node, copy);
    copy->add_holder();
  }
}

StandInGraph::~StandInGraph() {
  for (const auto& [node, copy] : held_) copy->remove_holder();
}

}  // namespace plait

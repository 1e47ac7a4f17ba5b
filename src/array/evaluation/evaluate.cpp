#include "array/evaluation/evaluate.h"

#include <vector>

#include "array/evaluation/booking.h"
#include "array/evaluation/launch.h"
#include "array/evaluation/schedule.h"
#include "backend/accelerator.h"

namespace plait {
namespace {

class Launcher final : public Runner {
 public:
  explicit Launcher(std::string_view note) : note_(note) {}

  void run_loop(plan::Plan& plan) override { launch(plan, note_); }

  void run_opaque(Node& node) override {
    is_queued_result(node) ? wait_for_writer(node) : launch_opaque(node, note_);
  }

 private:
  std::string_view note_;
};

}  // namespace

void evaluate(std::span<const Array> arrays) {
  std::vector<Ref<Node>> nodes;
  for (const Array& array : arrays) {
    if (!array.is_computed()) nodes.push_back(array.storage().node());
  }
  evaluate(nodes);
}

void finish(std::span<const Array> arrays) {
  evaluate(arrays);
  for (const Array& array : arrays) {
    const Ref<Buffer> memory =
        array.device() != nullptr ? array.storage().node()->buffer() : Ref<Buffer>();
    if (memory) accelerator(*array.device()).wait_for(*memory);
  }
}

void evaluate(std::span<const Ref<Node>> nodes) {
  Launcher launcher({});
  schedule(nodes, launcher);
}

void evaluate(const Ref<Node>& node, std::string_view note) {
  Launcher launcher(note);
  if (node->is_pending()) schedule({&node, 1}, launcher);
}

}  // namespace plait

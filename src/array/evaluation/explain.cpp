#include <vector>

#include "array/evaluation/evaluate.h"
#include "array/evaluation/schedule.h"
#include "base/host.h"
#include "base/text.h"
#include "graph/stand_in.h"
#include "graph/verify.h"

namespace plait {
namespace {

/// Describes each loop, and completes its outputs with placeholders.
class Narrator final : public Runner {
 public:
  void run_loop(plan::Plan& plan) override {
    const plan::Loop& loop = plan.loop;
    announce(summarize(loop), plan.shape, loop.bytes_moved(plan::Step::Kind::load),
             loop.bytes_moved(plan::Step::Kind::store));
    text_ += describe(loop);
    for (const auto& [node, elements] : plan.recomputed) node->notes.recomputed += elements;
    const std::vector<Ref<Node>> buffers(plan.buffers.begin(), plan.buffers.end());
    for (const Ref<Node>& node : buffers) {
      if (node->is_pending()) node->complete({});
    }
  }

  void run_opaque(Node& node) override {
    int64_t read = 0;
    for (const Use* input : node.inputs()) {
      read += distinct_size(input->layout) * itemsize(input->dtype);
    }
    announce(node.op().name, node.layout().shape, read, node.bytes());
    text_ += concat("  ", node, "\n");
    node.complete({});
  }

  std::string summary() const {
    if (loops_ == 0) return "nothing to compute";
    return concat(text_, loops_, loops_ == 1 ? " loop, " : " loops, ",
                  describe_bytes(static_cast<double>(bytes_)), " moved");
  }

 private:
  void announce(std::string_view name, const Dims& shape, int64_t read, int64_t written) {
    bytes_ += read + written;
    text_ += concat("loop ", ++loops_, " over ", shape, ": ", name, "; reads ",
                    describe_bytes(static_cast<double>(read)), ", writes ",
                    describe_bytes(static_cast<double>(written)), "\n");
  }

  std::string text_;
  int loops_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

std::string explain(std::span<const Array> arrays) {
  wait_until([] { return !Claim::any(); });
  const StandInGraph graph;
  std::vector<Ref<Node>> roots;
  for (const Array& array : arrays) {
    if (!array.is_computed()) roots.push_back(graph.of(*array.storage().node()));
  }
  Narrator narrator;
  schedule(roots, narrator);
  return narrator.summary();
}

}  // namespace plait

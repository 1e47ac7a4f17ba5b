#include "transform/jit_plan.h"

#include <algorithm>
#include <unordered_map>

#include "array/elementwise.h"
#include "array/evaluation/compute.h"
#include "array/evaluation/evaluate.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "backend/cpu/routine.h"
#include "base/error.h"
#include "transform/replay.h"

namespace plait {
namespace {

Edge all_of(const Ref<Trace>& trace) { return whole_storage(trace, trace->bytes, trace->dtype); }

class Planner {
 public:
  explicit Planner(JitPlan& plan) : plan_(plan) {}

  Tape trace(const ArrayFunction& function, Arrays arguments, Arrays& returned) {
    Level level(Level::Kind::jit);
    for (Array& argument : arguments) {
      argument.set_tag(level.argument_tag());
      plan_.arguments.push_back(JitPlan::View::of(argument));
      plan_.arguments.back().input = index_of(level, argument);
    }
    returned = function(arguments);

    // The tape ends at each result, and then at each input that was written.
    std::vector<Edge> ends;
    std::unordered_map<const Storage*, int> results;
    for (Array& output : returned) {
      output.set_weak(false);
      JitPlan::View& view = plan_.outputs.emplace_back(JitPlan::View::of(output));
      if (!level.id().owns(trace_of(output))) {
        view.constant = copy(output);
      } else if (output.storage().birth() < level.id().start) {
        view.input = index_of(level, output);
      } else {
        const auto [entry, is_new] = results.try_emplace(&output.storage(), std::ssize(ends));
        if (is_new) ends.push_back(all_of(Ref(trace_of(output))));
        view.result = entry->second;
      }
    }
    plan_.results.resize(ends.size());
    plan_.leaves_state =
        std::ranges::any_of(Level::written_storages(),
                            [&](const Storage* storage) { return !results.contains(storage); });
    for (const Level::Outsider& outsider : level.outsiders()) {
      add_input(outsider);
      if (outsider.current != outsider.source) ends.push_back(all_of(outsider.current));
    }
    return {level.id(), std::move(ends)};
  }

  void rehearse(const Tape& tape) {
    compute_constants(tape);
    Rehearsal rehearsal;
    rehearsal.may_fail = std::ranges::any_of(tape.steps(), [](const Trace* step) {
      return step->op != nullptr && cpu::may_fail(*step->op);
    });
    std::unordered_map<const Node*, Ref<Storage>> stand_ins;
    const auto constant = [&](const Edge& edge) {
      Ref<Storage>& stand_in = stand_ins[edge.kept->node().get()];
      if (!stand_in) {
        const Node& real = *edge.kept->node();
        stand_in = make_ref<Storage>(
            Node::computed(rehearsal.new_buffer(real.bytes(), real.device(), false)));
        rehearsal.buffers.back().constant = edge.kept;
      }
      return Array(stand_in, edge.layout, edge.dtype);
    };
    Replay replay(tape, std::nullopt, constant);

    std::vector<Ref<Storage>> read_only;  // A second holder keeps them from being written in place.
    for (size_t i = 0; i < sources_.size(); ++i) {
      JitPlan::Input& input = plan_.inputs[i];
      const Ref<Node> node =
          Node::computed(rehearsal.new_buffer(input.bytes, input.device, input.is_written()));
      input.buffer = Rehearsal::number_of(*node->buffer());
      if (!input.is_written()) read_only.push_back(make_ref<Storage>(node));
      replay.supply(sources_[i].get(), Array(make_ref<Storage>(node), {}, DType::uint8));
    }
    Arrays ends = replay.run();
    evaluate(ends);
    plan_.program = std::make_unique<Program>(rehearsal, settle(ends, rehearsal));
  }

 private:
  static int index_of(Level& level, const Array& array) {
    const Level::Outsider* const found = &level.outsider(array);
    return static_cast<int>(found - level.outsiders().data());
  }

  void add_input(const Level::Outsider& outsider) {
    JitPlan::Input input;
    input.bytes = outsider.source->bytes;
    input.device = outsider.source->device;
    if (outsider.captured) input.captured = outsider.storage;
    if (outsider.current != outsider.source) input.final_buffer = 0;  // Until it is known.
    const auto views_it = [&](const JitPlan::View& view) {
      return view.input == std::ssize(plan_.inputs);
    };
    const auto first = std::ranges::find_if(plan_.arguments, views_it);
    if (first != plan_.arguments.end())
      input.argument = static_cast<int>(first - plan_.arguments.begin());
    input.floats = !input.captured && !input.is_written();
    plan_.inputs.push_back(std::move(input));
    sources_.push_back(outsider.source);
  }

  static void compute_constants(const Tape& tape) {
    std::vector<Ref<Node>> constants;
    for (const Trace* step : tape.steps()) {
      for (const Edge& input : step->inputs) {
        if (!tape.owns(input)) constants.push_back(input.kept->node());
      }
    }
    evaluate(constants);
  }

  /// Notes which buffer each end of the tape is in, and returns all that the caller will provide.
  std::vector<int> settle(const Arrays& ends, Rehearsal& rehearsal) {
    std::vector<int> external;
    for (const JitPlan::Input& input : plan_.inputs) external.push_back(input.buffer);
    // An end that is just some other array's memory needs a copy of its own.
    const auto buffer_for = [&](const Array& end, int own) {
      if (end.storage().node()->bytes() == 0)
        return external.emplace_back(Rehearsal::number_of(*rehearsal.new_buffer(0, end.device())));
      int buffer = Rehearsal::number_of(*end.storage().node()->buffer());
      if (buffer == own) return buffer;
      if (rehearsal.buffers[buffer].constant || std::ranges::count(external, buffer) > 0) {
        buffer = Rehearsal::number_of(*snapshot(end.value()).node->buffer());
      }
      return external.emplace_back(buffer);
    };
    auto end = ends.begin();
    for (JitPlan::Result& result : plan_.results) {
      result.bytes = end->storage().node()->bytes();
      result.device = end->device();
      result.buffer = buffer_for(*end++, -1);
    }
    for (JitPlan::Input& input : plan_.inputs) {
      if (input.is_written()) input.final_buffer = buffer_for(*end++, input.buffer);
    }
    return external;
  }

  JitPlan& plan_;
  std::vector<Ref<Trace>> sources_;  // By input.
};

}  // namespace

JitPlan::View JitPlan::View::of(const Array& array) {
  return {array.layout(), array.dtype(), array.is_writable(), array.is_scalar(), array.is_weak()};
}

JitPlan::JitPlan(const ArrayFunction& function, const Arrays& given, Arrays& returned)
    : default_device(plait::default_device()) {
  PLAIT_INVARIANT(!is_transforming());
  Planner planner(*this);
  planner.rehearse(planner.trace(function, given, returned));
}

}  // namespace plait

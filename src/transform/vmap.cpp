#include "transform/vmap.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/tracing/record.h"
#include "base/error.h"
#include "transform/replay.h"

namespace plait {
namespace {

int64_t batch_size(const Arrays& inputs) {
  if (inputs.empty()) throw ValueError("vmap needs at least one array to map over");
  for (const Array& input : inputs) {
    if (input.ndim() == 0) throw ValueError("vmap cannot map over an array with no axes");
    if (input.shape()[0] != inputs[0].shape()[0]) {
      throw ValueError("vmap: the mapped axes differ in length, in shapes ", inputs[0].shape(),
                       " and ", input.shape());
    }
  }
  return inputs[0].shape()[0];
}

/// The function is traced on a real example, so its indices are in range and its types are right.
Array first_example(const Array& batch) {
  const OnDevice there(batch.device());
  Layout layout = batch.layout();
  layout.shape.erase(0);
  layout.strides.erase(0);
  Array example =
      batch.shape()[0] > 0 ? batch.view(std::move(layout)) : zeros(layout.shape, batch.dtype());
  example.set_scalar(example.ndim() == 0);
  return example;
}

Tape trace_example(const ArrayFunction& function, const Arrays& inputs,
                   std::vector<Ref<Trace>>& traces) {
  const Level level(Level::Kind::batch);
  Arrays examples;
  for (const Array& input : inputs) {
    examples.push_back(with_levels(first_example(input), level.id().bit, 0));
    traces.emplace_back(trace_of(examples.back()));
  }
  std::vector<Edge> edges;
  for (const Array& output : function(examples)) edges.push_back(output_edge(output, level.id()));
  return {level.id(), std::move(edges)};
}

}  // namespace

Arrays vmap(const ArrayFunction& function, const Arrays& inputs) {
  const int64_t size = batch_size(inputs);
  std::vector<Ref<Trace>> traces;
  const Tape tape = trace_example(function, inputs, traces);

  const auto kept = [](const Edge& edge) { return edge.value(); };
  Replay replay(tape, size, kept);
  for (size_t i = 0; i < inputs.size(); ++i) {
    replay.supply(traces[i].get(),
                  arrange(inputs[i], inputs[i].dtype(), replay.layout_of(*traces[i])));
  }
  Arrays outputs = replay.run();
  for (Array& output : outputs)
    output = copy(output, output.strides()[0] == 0 ? Order::c : Order::keep);
  return outputs;
}

}  // namespace plait

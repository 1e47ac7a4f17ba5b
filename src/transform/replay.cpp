#include "transform/replay.h"

#include "array/placement.h"
#include "array/primitive.h"
#include "array/tracing/record.h"
#include "array/write.h"
#include "transform/vmap.h"

namespace plait {

void Replay::supply(const Trace* input, Array image) {
  if (input->kind == Trace::Kind::alias) last_input_time_ = std::max(last_input_time_, input->time);
  images_.set(input, std::move(image));
}

Arrays Replay::run() {
  for (const Trace* step : tape_.steps()) {
    if (step->kind == Trace::Kind::source || step->time <= last_input_time_) continue;
    const OnDevice as_traced(step->device);
    images_.set(step, run_step(*step));
  }
  Arrays outputs;
  for (const Edge& output : tape_.outputs()) outputs.push_back(operand(output));
  return outputs;
}

Array Replay::operand(const Edge& edge) {
  if (std::optional<Array> image = images_.read(edge)) return std::move(*image);
  const Array constant = constant_(edge);
  return constant.view(images_.widen(constant.layout(), 0));
}

Array Replay::run_step(const Trace& step) {
  if (step.kind == Trace::Kind::update) return run_update(step);
  Arrays operands;
  for (const Edge& input : step.inputs) operands.push_back(operand(input));
  if (step.kind == Trace::Kind::primitive) {
    return primitive(*step.op, operands, step.dtype, layout_of(step),
                     batch_ ? step.axes << 1 : step.axes);
  }
  operands[0] = arrange(operands[0], step.dtype, layout_of(step));
  // What the step meant to derivatives matters only to those that are still running.
  const Levels special = step.special & Level::running_since(step.time);
  if (special == 0) return operands[0];
  return step.kind == Trace::Kind::alias ? with_levels(operands[0], 0, special)
                                         : run_custom(step, operands);
}

Array Replay::run_update(const Trace& step) {
  const Array source = operand(step.inputs[0]);
  if (step.inputs.size() == 1) return arrange(source, step.dtype, layout_of(step));
  const Edge& old = step.inputs[1];
  std::optional<Array> storage = images_.take(old);
  if (!storage) storage = arrange(operand(old), old.dtype, images_.widen(old.layout, step.bytes));
  assign(storage->view(layout_of(step), step.dtype), source);
  return std::move(*storage);
}

Array Replay::run_custom(const Trace& step, const Arrays& operands) {
  auto batched = [rule = step.rule](const Arrays& residuals, const Array& cotangent) {
    Arrays inputs = residuals;
    inputs.push_back(cotangent);
    const auto one = [&](const Arrays& all) {
      return (*rule)({all.begin(), all.end() - 1}, all.back());
    };
    return vmap(one, inputs);
  };
  const auto rest = std::span(operands).subspan(1);
  return with_custom_rule(operands[0], step.special, rest.first(step.primal_count),
                          rest.subspan(step.primal_count),
                          std::make_shared<const CustomRule>(std::move(batched)));
}

}  // namespace plait

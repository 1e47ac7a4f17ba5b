#include "transform/derivatives.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/tracing/record.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "transform/cotangents.h"
#include "transform/rules.h"
#include "transform/tape.h"

namespace plait {
namespace {

using Change = std::optional<Array>;

bool carries_derivative(const Tape& tape, const Edge& edge) {
  return tape.owns(edge) && is_inexact(edge.dtype);
}

bool follows_custom_rule(const Tape& tape, const Trace& step) {
  return step.kind == Trace::Kind::custom && step.special == tape.level().bit;
}

void check_count(std::string_view what, size_t given, size_t expected) {
  if (given != expected) throw ValueError("expected ", expected, " ", what, "s, but got ", given);
}

/// A tangent or cotangent from the user, checked against the array that it belongs to.
Array conformed(std::string_view what, const Array& given, const Dims& shape, DType dtype) {
  if (given.shape() != shape) {
    throw ValueError("a ", what, " has shape ", given.shape(),
                     ", but belongs to an array of shape ", shape);
  }
  return as_type(given, dtype);
}

void check_device(std::string_view what, const Array& given, Device* device) {
  if (given.device() == device || given.ndim() == 0) return;
  throw ValueError("a ", what, " is on ", name_of(given.device()), ", but belongs to an array on ",
                   name_of(device));
}

/// A private array for the user, of zeros if there is no `value`.
Array deliver(const Change& value, const Layout& layout, DType dtype) {
  Array result = value ? copy(*value) : zeros(layout.shape, dtype);
  result.set_scalar(result.ndim() == 0);
  return result;
}

/// The cotangents of a custom function's inputs.
Arrays apply_custom_rule(const Trace& step, const Array& cotangent) {
  const auto primals = std::span(step.inputs).subspan(1, step.primal_count);
  Arrays residuals;
  for (const Edge& edge : std::span(step.inputs).subspan(1 + primals.size())) {
    residuals.push_back(copy(edge.value()));
  }
  Arrays shares = (*step.rule)(residuals, cotangent);
  check_count("custom gradient", shares.size(), primals.size());
  for (size_t i = 0; i < shares.size(); ++i) {
    if (!is_inexact(primals[i].dtype)) continue;
    shares[i] = conformed("custom gradient", shares[i], primals[i].layout.shape, primals[i].dtype);
  }
  return shares;
}

void pull_through(const Tape& tape, Trace& step, const Array& cotangent, Cotangents& cotangents) {
  const OnDevice there(step.device);
  const auto pass = [&](size_t input, auto share) {
    if (!carries_derivative(tape, step.inputs[input])) return;
    if (const Change found = share()) cotangents.add(step.inputs[input], *found);
  };
  if (step.kind == Trace::Kind::primitive) {
    for (int input = 0; input < std::ssize(step.inputs); ++input) {
      pass(input, [&] { return input_cotangent(step, input, cotangent); });
    }
  } else if (follows_custom_rule(tape, step)) {
    const Arrays shares = apply_custom_rule(step, cotangent);
    for (size_t i = 0; i < shares.size(); ++i) pass(1 + i, [&] { return shares[i]; });
  } else if (step.kind == Trace::Kind::update && step.inputs.size() == 2) {
    // What was overwritten had no effect; the rest of the storage passes on as it is.
    const Change written =
        carries_derivative(tape, step.inputs[0]) ? Change(copy(cotangent)) : std::nullopt;
    if (tape.owns(step.inputs[1])) {
      assign(cotangent, Number(0));
      cotangents.add_storage(*step.inputs[1].trace, cotangent);
    }
    pass(0, [&] { return written; });
  } else {
    pass(0, [&] { return cotangent; });
  }
}

/// A custom rule is linear in its cotangent, so its own pull-back is the forward derivative.
Change push_through_custom_rule(const Trace& step, std::span<const Change> tangents) {
  Arrays seeds;
  const Linearization transposed(
      [&](const Arrays& cotangent) {
        const Arrays shares = apply_custom_rule(step, cotangent[0]);
        Arrays moved;
        for (size_t i = 0; i < shares.size(); ++i) {
          const Change& tangent = tangents[1 + i];
          if (!tangent) continue;
          moved.push_back(shares[i]);
          seeds.push_back(*tangent);
        }
        return moved;
      },
      {zeros(step.layout.shape, step.dtype)});
  return transposed.pull_back(seeds)[0];
}

Change push_through_update(const Trace& step, Images& images) {
  const Change written = images.read(step.inputs[0]);
  Change storage = step.inputs.size() == 2 ? images.take(step.inputs[1]) : std::nullopt;
  if (!written && !storage) return std::nullopt;
  if (!storage) storage = zeros({step.bytes / itemsize(step.dtype)}, step.dtype);
  const Number zero(0);
  assign(storage->view(step.layout, step.dtype), written ? Operand(*written) : zero);
  return storage;
}

Change push_through(const Tape& tape, Trace& step, Images& images) {
  const OnDevice there(step.device);
  if (step.kind == Trace::Kind::update) return push_through_update(step, images);
  std::vector<Change> tangents;
  for (const Edge& input : step.inputs) {
    const Change tangent = images.read(input);
    tangents.push_back(is_inexact(input.dtype) ? tangent : std::nullopt);
  }
  if (std::ranges::none_of(tangents, &Change::has_value)) return std::nullopt;
  Change tangent = tangents[0];
  if (step.kind == Trace::Kind::primitive) tangent = result_tangent(step, tangents);
  if (follows_custom_rule(tape, step)) tangent = push_through_custom_rule(step, tangents);
  if (!tangent) return std::nullopt;
  tangent = to_device(*tangent, step.device);
  return arrange(tangent->view(broadcast_layout(tangent->layout(), step.layout.shape)), step.dtype,
                 step.layout);
}

}  // namespace

struct Linearization::Record {
  std::vector<Ref<Trace>> inputs;
  Tape tape;

  bool is_input(const Trace& step) const {
    return step.kind == Trace::Kind::alias && step.time <= inputs.back()->time;
  }
};

Linearization::Linearization(const ArrayFunction& function, const Arrays& inputs) {
  const Level level(Level::Kind::derivative);
  Arrays arguments;
  std::vector<Ref<Trace>> traces;
  for (const Array& input : inputs) {
    if (!is_inexact(input.dtype())) {
      throw TypeError("cannot differentiate with respect to an input of type ", input.dtype(),
                      "; only floating and complex inputs have derivatives");
    }
    arguments.push_back(with_levels(input, level.id().bit, 0));
    traces.emplace_back(trace_of(arguments.back()));
  }
  outputs_ = function(arguments);
  std::vector<Edge> edges;
  for (Array& output : outputs_) {
    edges.push_back({Ref(trace_of(output)), output.layout(), output.dtype()});
    output.set_weak(false);
  }
  record_ = std::make_unique<Record>(Record{std::move(traces), Tape(level.id(), std::move(edges))});
}

Linearization::Linearization(Linearization&&) noexcept = default;
Linearization& Linearization::operator=(Linearization&&) noexcept = default;
Linearization::~Linearization() = default;

Arrays Linearization::pull_back(const Arrays& cotangents) const {
  const Tape& tape = record_->tape;
  check_count("cotangent", cotangents.size(), tape.outputs().size());
  Cotangents totals;
  for (size_t i = 0; i < cotangents.size(); ++i) {
    const Edge& output = tape.outputs()[i];
    if (!is_inexact(output.dtype)) continue;
    const Array seed = conformed("cotangent", cotangents[i], output.layout.shape, output.dtype);
    check_device("cotangent", seed, outputs_[i].device());
    if (tape.owns(output)) totals.add(output, seed);
  }
  for (auto step = tape.steps().rbegin(); step != tape.steps().rend(); ++step) {
    if (record_->is_input(**step)) break;
    if (const Change total = totals.take(**step)) pull_through(tape, **step, *total, totals);
  }
  Arrays results;
  for (const Ref<Trace>& input : record_->inputs) {
    const OnDevice there(input->device);
    results.push_back(deliver(totals.take(*input), input->layout, input->dtype));
  }
  return results;
}

Arrays Linearization::push_forward(const Arrays& tangents) const {
  const Tape& tape = record_->tape;
  check_count("tangent", tangents.size(), record_->inputs.size());
  Images images(tape);
  for (size_t i = 0; i < tangents.size(); ++i) {
    const Trace& input = *record_->inputs[i];
    const Array seed = conformed("tangent", tangents[i], input.layout.shape, input.dtype);
    check_device("tangent", seed, input.device);
    images.set(&input, copy_to(input.device, seed, input.layout));
  }
  for (Trace* step : tape.steps()) {
    if (record_->is_input(*step)) continue;
    if (Change tangent = push_through(tape, *step, images)) images.set(step, std::move(*tangent));
  }
  Arrays results;
  for (const Edge& output : tape.outputs()) {
    const Change tangent = is_inexact(output.dtype) ? images.read(output) : std::nullopt;
    const OnDevice there(outputs_[results.size()].device());
    results.push_back(deliver(tangent, output.layout, output.dtype));
  }
  return results;
}

Array stop_gradient(const Array& array) {
  return with_levels(array, 0, Level::running(Level::Kind::derivative));
}

Arrays custom_vjp(const ArrayFunction& plain, const std::function<Forward(const Arrays&)>& forward,
                  const Arrays& inputs) {
  Levels levels = 0;
  for (const Array& input : inputs) levels |= is_inexact(input.dtype()) ? levels_of(input) : 0;
  const Levels level = Level::innermost(levels & Level::running(Level::Kind::derivative)).bit;
  if (level == 0) return plain(inputs);

  Arrays constants;
  for (const Array& input : inputs) constants.push_back(with_levels(input, 0, level));
  Forward result = forward(constants);
  std::vector<std::pair<Dims, DType>> types;
  for (const Array& output : result.outputs) {
    if (is_inexact(output.dtype()) && (levels_of(output) & level) != 0) {
      throw TypeError("a function with a custom_vjp uses a differentiated array that it captured. ",
                      "Its rule can't account for that: pass the array as an argument.");
    }
    types.emplace_back(output.shape(), output.dtype());
  }
  for (size_t index = 0; index < types.size(); ++index) {
    if (!is_inexact(types[index].second)) continue;
    // The rule is linear, so it can be applied to each output's cotangent in turn.
    auto rule = [backward = result.backward, types, index](const Arrays& residuals,
                                                           const Array& one) {
      Arrays cotangents;
      for (const auto& [shape, dtype] : types) {
        cotangents.push_back(
            deliver(cotangents.size() == index ? Change(one) : std::nullopt, {shape, {}}, dtype));
      }
      return backward(residuals, cotangents);
    };
    result.outputs[index] = with_custom_rule(result.outputs[index], level, inputs, result.residuals,
                                             std::make_shared<const CustomRule>(std::move(rule)));
  }
  return std::move(result.outputs);
}

}  // namespace plait

#include "array/tracing/record.h"

#include <algorithm>

#include "array/elementwise.h"
#include "array/placement.h"
#include "array/tracing/dry_run.h"
#include "array/tracing/mirror.h"
#include "array/write.h"
#include "backend/cpu/routine.h"
#include "base/error.h"
#include "base/host.h"
#include "ops/derivative.h"

namespace plait {
namespace {

Levels derivatives() { return Level::running(Level::Kind::derivative); }

/// The levels that flow through an array. No derivative flows through integers.
Levels levels_through(const Array& array) {
  const Trace* const trace = trace_of(array);
  if (trace == nullptr) return 0;
  const Levels levels = trace->live_levels();
  if (!is_inexact(array.dtype())) return levels & ~derivatives();
  if ((levels & derivatives()) != 0 && real_dtype(array.dtype()) != real_dtype(trace->dtype)) {
    throw TypeError("there is no derivative rule for viewing ", trace->dtype, " as ",
                    array.dtype());
  }
  return levels;
}

/// `vmap` and `jit` run each step again, and need the operands that they don't supply themselves.
bool is_needed_for_replay(const Array& operand, Levels step) {
  return (step & ~derivatives() & ~levels_of(operand)) != 0;
}

/// The values that a step's derivatives read, in the form of `Derivative::reads`.
unsigned read_by_derivatives(const Op& step, std::span<const Array> inputs) {
  if (cpu::Routine::of(step) != nullptr) return ((1U << inputs.size()) - 1) | 1U << max_arity;
  if (!step.is_listed()) return 0;  // A user's kernel has its rule from `with_custom_rule`.
  const bool is_linear = &step == &op<"sum">() || &step == &op<"cumsum">() ||
                         &step == &op<"gather">() || &step == &op<"transfer">() ||
                         step.updates_first_input;
  unsigned reads = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_linear) {
      reads |= is_inexact(inputs[i].dtype()) ? 0 : 1U << i;
    } else if ((levels_through(inputs[i]) & derivatives()) == 0) {
      continue;
    } else if (step.family == Family::elementwise) {
      const Derivative* const derivative = derivative_of(step, is_complex(inputs[i].dtype()));
      reads |= derivative != nullptr ? derivative->reads[i] : 0;
    } else {
      reads |= &step == &op<"matmul">() ? 1U << (1 - i) : 1U | 1U << max_arity;
    }
  }
  return reads;
}

/// An array that is safe and cheap to keep. Shared memory can change unseen; and keeping a small
/// view of a changing array would make each write to that array copy all of it.
Array fit_to_keep(const Array& array) {
  const int64_t bytes = distinct_size(array.layout()) * itemsize(array.dtype());
  const bool is_narrow = bytes < array.storage().node()->bytes() / 4 && array.is_traced();
  if (!is_narrow && !array.storage().is_shared()) return array;
  Array distinct = array.view(without_repeats(array.layout()));
  distinct.set_borrowed(false);
  const Array kept = copy(distinct);
  return kept.view(broadcast_layout(kept.layout(), array.shape()));
}

Edge edge_to(const Array& array, bool keep) {
  return {Ref(trace_of(array)), array.layout(), array.dtype(),
          keep ? make_ref<Storage>(array.storage().node()) : Ref<Storage>()};
}

void check_stays_inside(const Array& target, Levels source) {
  const Level* const jit = Level::jit();
  const Storage& storage = target.storage();
  const Levels inner = source & ~Level::running(Level::Kind::jit);
  const bool is_captured = inner != 0 && storage.birth() < Level::innermost(inner).start;
  const bool is_replayed = jit != nullptr && storage.birth() < jit->id().start;
  if (!is_captured && !(storage.is_shared() && (is_replayed ? inner : source) != 0)) return;

  const bool is_differentiated = (inner & derivatives()) != 0;
  const std::string line = host().source_line();
  throw ValueError("cannot write a ",
                   is_differentiated ? "differentiated" : (inner != 0 ? "batched" : "traced"),
                   " value into an array that is ",
                   storage.is_shared() ? "shared with other code" : "captured from outside",
                   line.empty() ? "" : " at ", line,
                   ". Write to an array made inside the function and return that",
                   is_differentiated ? ", or pass the value through plait.stop_gradient." : ".");
}

}  // namespace

Array record_primitive(const Op& op, std::span<const Array> inputs, AxisMask axes,
                       FunctionRef<Array(std::span<const Array>)> run) {
  Levels levels = 0;
  for (const Array& input : inputs) levels |= levels_through(input);
  unsigned keep = (levels & derivatives()) != 0 ? read_by_derivatives(op, inputs) : 0;
  const bool keeps_result = (keep >> max_arity) != 0;
  keep &= (1U << max_arity) - 1;
  std::vector<Array> operands(inputs.begin(), inputs.end());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_needed_for_replay(operands[i], levels)) keep |= 1U << i;
    if ((keep >> i & 1) != 0) operands[i] = fit_to_keep(operands[i]);
  }

  Array result = run(operands);
  if (!is_inexact(result.dtype())) levels &= ~derivatives();
  if (levels == 0) return result;
  Ref<Trace> trace = make_ref<Trace>(Trace::Kind::primitive, result, levels);
  trace->op = &op;
  trace->axes = axes;
  trace->inputs.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    trace->inputs.push_back(edge_to(operands[i], (keep >> i & 1) != 0));
  }
  if (keeps_result) trace->kept = make_ref<Storage>(result.storage().node());
  set_trace(result, std::move(trace));
  return result;
}

void record_write(const Array& target, const Array& source, FunctionRef<void()> run) {
  Levels levels = levels_through(source);
  check_stays_inside(target, levels);
  const bool covers = covers_storage(target);
  levels |= covers ? levels_of(target) & Level::running(Level::Kind::jit) : levels_of(target);

  Ref<Trace> trace = make_ref<Trace>(Trace::Kind::update, target, levels);
  const bool keep_source = is_needed_for_replay(source, levels);
  trace->inputs.push_back(edge_to(keep_source ? fit_to_keep(source) : source, keep_source));
  if (!covers) {
    Edge old = whole_storage(Ref(trace_of(target)), trace->bytes, target.dtype());
    if (is_needed_for_replay(target, levels)) old.kept = make_ref<Storage>(target.storage().node());
    trace->inputs.push_back(std::move(old));
  }
  trace->time = ++Storage::clock;  // Keeping the source may have recorded a step.
  if (!is_hollow(source) && (covers || !is_hollow(target))) {
    // A write that covers a hollow array makes it real, so it needs memory.
    if (is_hollow(target)) target.storage().replace(allocate_node(trace->bytes, target.device()));
    run();
  }
  set_trace(target, std::move(trace));
  update_mirrors(target.storage());
}

Array with_levels(const Array& array, Levels added, Levels removed) {
  Array result = copy(array);
  result.set_weak(array.is_weak());
  const Levels levels = (levels_through(result) & ~removed) | added;
  Ref<Trace> trace = make_ref<Trace>(Trace::Kind::alias, result, levels);
  trace->special = removed;
  trace->inputs.push_back(edge_to(result, false));
  set_trace(result, std::move(trace));
  return result;
}

Array with_custom_rule(const Array& output, Levels level, std::span<const Array> primals,
                       std::span<const Array> residuals, std::shared_ptr<const CustomRule> rule) {
  Array result = copy(output);
  std::vector<Array> operands{result};
  for (const auto group : {primals, residuals}) {
    for (const Array& array : group) operands.push_back(fit_to_keep(array));
  }
  Levels levels = 0;
  for (const Array& operand : operands) levels |= levels_through(operand);

  Ref<Trace> trace = make_ref<Trace>(Trace::Kind::custom, result, levels);
  trace->special = level;
  trace->rule = std::move(rule);
  trace->primal_count = static_cast<int>(primals.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool keep = i > primals.size() || is_needed_for_replay(operands[i], levels);
    trace->inputs.push_back(edge_to(operands[i], keep));
  }
  set_trace(result, std::move(trace));
  return result;
}

}  // namespace plait

#include "array/primitive.h"

#include <algorithm>
#include <array>
#include <vector>

#include "array/evaluation/compute.h"
#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/fold.h"
#include "array/evaluation/launch.h"
#include "array/evaluation/transfer.h"
#include "array/placement.h"
#include "array/tracing/dry_run.h"
#include "array/tracing/record.h"
#include "backend/accelerator.h"
#include "backend/cpu/routine.h"
#include "base/host.h"

namespace plait {
namespace {

/// Opaque work this quick is done at once, so that loops of small steps build no graph.
constexpr double small_microseconds = 4;

Value compute_opaque(const Op& op, DType dtype, Layout layout, std::span<Value> inputs,
                     AxisMask axes) {
  check_shape(layout.shape, itemsize(dtype));
  if (layout.size() == 0) return {allocate_node(0, device_among(inputs)), std::move(layout), dtype};
  Value result = defer(op, dtype, std::move(layout), inputs, axes);
  Node& node = *result.node;
  const bool is_ready =
      std::ranges::all_of(node.inputs(), [](const Use* x) { return is_readable(*x); });
  // A large scatter waits for its input to die, so that it can take that memory and copy nothing.
  const bool awaits_donor = op.updates_first_input && node.layout().size() > small_size;
  if (is_ready && !awaits_donor && estimate_microseconds(node) <= small_microseconds)
    launch_opaque(node, {});
  // An error must come from its own statement, whether or not the result is read.
  if (cpu::may_fail(op)) evaluate(result.node);
  return result;
}

/// A copy is made at once, as a user who moves an array expects. A constant can wait, and fuse.
Value compute_transfer(Value source, Layout layout) {
  Value result = transfer(std::move(source), default_device(), std::move(layout));
  if (result.node->is_pending() && result.node->op().family == Family::opaque)
    evaluate(result.node);
  return result;
}

Array run(const Op& op, std::span<const Array> inputs, DType dtype, Layout layout, AxisMask axes) {
  Value result;
  {
    std::array<Value, max_arity> few;
    std::vector<Value> many(inputs.size() > max_arity ? inputs.size() : 0);
    const std::span<Value> values(many.empty() ? few.data() : many.data(), inputs.size());
    std::ranges::transform(inputs, values.begin(), &Array::value);
    switch (op.family) {
      case Family::reduction:
        result = compute_fold(op, dtype, std::move(layout), std::move(values[0]), axes);
        break;
      case Family::opaque:
        result = &op == &plait::op<"transfer">()
                     ? compute_transfer(std::move(values[0]), std::move(layout))
                     : compute_opaque(op, dtype, std::move(layout), values, axes);
        break;
      default: result = compute(op, dtype, std::move(layout), values);
    }
  }
  return finish_statement(std::move(result), std::ranges::any_of(inputs, &Array::is_shared));
}

/// The accelerator that the inputs are on, if it has no code for the operation.
Device* unable_device(const Op& operation, std::span<const Array> inputs) {
  if (&operation == &op<"transfer">()) return nullptr;
  const auto away = std::ranges::find_if(inputs, &Array::device);
  const bool is_unable =
      away != inputs.end() && !accelerator(*away->device()).can_run(operation, inputs[0].dtype());
  return is_unable ? away->device() : nullptr;
}

Array run_recorded(const Op& op, std::span<const Array> inputs, DType dtype, Layout&& layout,
                   AxisMask axes) {
  const auto run_on = [&](std::span<const Array> operands) {
    return run(op, operands, dtype, std::move(layout), axes);
  };
  if (std::ranges::none_of(inputs, &Array::is_traced)) return run_on(inputs);
  if (std::ranges::none_of(inputs, is_hollow)) return record_primitive(op, inputs, axes, run_on);
  return record_primitive(op, inputs, axes, [&](std::span<const Array> /*operands*/) {
    return without_memory(std::move(layout), dtype);
  });
}

}  // namespace

Array primitive(const Op& op, std::span<const Array> inputs, DType dtype, Layout layout,
                AxisMask axes) {
  Device* const device = accelerators_in_use ? unable_device(op, inputs) : nullptr;
  if (device == nullptr) return run_recorded(op, inputs, dtype, std::move(layout), axes);

  host().note_round_trip(op.name, device->name());
  std::vector<Array> on_host;
  for (const Array& input : inputs) on_host.push_back(broadcast_on(input, nullptr));
  return copy_to(device, run_recorded(op, on_host, dtype, Layout(layout), axes), layout);
}

Array arrange(const Array& array, DType dtype, Layout layout) {
  const Storage& storage = array.storage();
  // A small array is cheaper to copy now than when one of its holders is written.
  const bool is_worth_sharing = array.size() > small_size || !array.is_computed();
  if (dtype == array.dtype() && is_worth_sharing && !storage.is_shared() &&
      !storage.is_being_written() && can_adopt(array.value(), layout)) {
    Trace* const trace = array.is_traced() ? trace_of(array) : nullptr;
    return traced_array(storage.node(), trace, std::move(layout), dtype);
  }
  return primitive(op<"astype">(), {&array, 1}, dtype, std::move(layout));
}

}  // namespace plait

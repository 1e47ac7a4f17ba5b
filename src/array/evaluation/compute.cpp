#include "array/evaluation/compute.h"

#include <algorithm>

#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/profile.h"
#include "array/evaluation/transfer.h"
#include "array/placement.h"
#include "backend/cpu/direct.h"

namespace plait {
namespace {

Value allocated(DType dtype, Layout layout) {
  return {Node::allocated(layout.size() * itemsize(dtype)), std::move(layout), dtype};
}

void fill_from(const Value& result, const Value& source) {
  cpu::copy_elements(result.dtype, result.node->data(), result.layout, source.node->data(),
                     source.layout);
}

/// Copies the inputs that a kernel can't read as they lie: it wants them contiguous or repeated
/// along the innermost axis, and not all repeated.
void pack_inputs(const Layout& result, const Dims& order, std::span<Value> inputs) {
  int inner = order.size() - 1;
  while (inner >= 0 && result.shape[order[inner]] == 1) --inner;
  if (inner < 0) return;
  const auto stride = [&](const Value& input) { return input.layout.strides[order[inner]]; };
  bool all_repeated = std::ranges::all_of(inputs, [&](const Value& v) { return stride(v) == 0; });
  for (Value& input : inputs) {
    if (!all_repeated && (stride(input) == 0 || stride(input) == itemsize(input.dtype))) continue;
    Value packed =
        allocated(input.dtype, packed_layout(result.shape, itemsize(input.dtype), order));
    fill_from(packed, input);
    input = std::move(packed);
    all_repeated = false;
  }
}

void run_now(const Op& op, const Value& result, std::span<Value> inputs) {
  const DType typed = inputs[op.typed_input()].dtype;
  const bool is_cast = op.types == TypeRule::given;
  if (is_cast && typed == result.dtype) return fill_from(result, inputs[0]);

  const Dims order = stride_order(result.layout);
  pack_inputs(result.layout, order, inputs);
  SmallVector<cpu::Strided, max_arity + 1> operands{{result.data(), result.layout.strides.data()}};
  for (const Value& input : inputs) operands.push_back({input.data(), input.layout.strides.data()});
  cpu::run_kernel(
      is_cast ? cpu::cast_kernel(typed, result.dtype) : cpu::elementwise_kernel(op, typed),
      result.shape(), order, operands);
}

/// A loop of small steps that each read one pending value, such as a mean, would plan every step.
void settle_if_popular(const Value& input) {
  constexpr int popular = 8;
  const Node& node = *input.node;
  if (node.is_pending() && node.use_count() + node.notes.recomputed / small_size >= popular &&
      !plan::is_expansion(node)) {
    evaluate(input.node);
  }
}

}  // namespace

Value compute(const Op& op, DType dtype, Layout layout, std::span<Value> inputs) {
  const int64_t size = layout.size();
  if (size == 0) return {allocate_node(0, device_among(inputs)), std::move(layout), dtype};
  if (size <= small_size) std::ranges::for_each(inputs, settle_if_popular);
  if (size > small_size || !std::ranges::all_of(inputs, is_readable)) {
    return defer(op, dtype, std::move(layout), inputs);
  }
  if (op.arity > max_arity) {  // Only a loop has room for so many operands.
    Value result = defer(op, dtype, std::move(layout), inputs);
    evaluate(result.node);
    return result;
  }
  Value result = allocated(dtype, std::move(layout));
  // Converting a constant is part of another operation, and not worth a line in a profile.
  if (!Profile::is_active() || (size == 1 && op.types == TypeRule::given)) {
    run_now(op, result, inputs);
    return result;
  }
  KernelRecord record{std::string(op.name), result.shape(), 0, result.node->bytes()};
  for (const Value& input : inputs) {
    record.bytes_read += distinct_size(input.layout) * itemsize(input.dtype);
  }
  record.start = Profile::now();
  run_now(op, result, inputs);
  Profile::record(std::move(record));
  return result;
}

Value convert(Value value, DType dtype, Layout layout) {
  return compute(op<"astype">(), dtype, std::move(layout), {&value, 1});
}

Value convert(Value value, DType dtype) {
  const Dims shape = value.shape();
  value.layout = without_repeats(std::move(value.layout));
  Layout layout = packed_layout(value.shape(), itemsize(dtype), stride_order(value.layout));
  Value result = convert(std::move(value), dtype, std::move(layout));
  result.layout = broadcast_layout(result.layout, shape);
  return result;
}

Value snapshot(Value value) {
  const DType dtype = value.dtype;
  Value copy = convert(std::move(value), dtype);
  evaluate(copy.node);
  return copy;
}

Value constant(const Number& number, DType dtype) {
  Value value = allocated(dtype, {});
  number.store(value.data(), dtype);
  return value;
}

bool can_adopt(const Value& value, const Layout& layout) {
  const Node& node = *value.node;
  return same_places(value.layout, layout) &&
         node.bytes() == layout.size() * itemsize(value.dtype) &&
         (!node.buffer() || node.buffer()->is_reusable());
}

}  // namespace plait

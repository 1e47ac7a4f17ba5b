#include "array/evaluation/transfer.h"

#include "array/evaluation/compute.h"
#include "array/evaluation/deferral.h"
#include "array/placement.h"

namespace plait {
namespace {

/// Between the host and an accelerator, only whole blocks of memory travel.
Value send(Value value, Device* device, Layout layout) {
  const DType dtype = value.dtype;
  Layout in_place = layout;
  in_place.offset = value.layout.offset;
  if (!same_places(value.layout, in_place)) value = convert(std::move(value), dtype, layout);
  return defer_on(device, op<"transfer">(), dtype, std::move(layout), {&value, 1});
}

}  // namespace

bool is_host_constant(const Value& value) {
  return value.node->device() == nullptr && distinct_size(value.layout) == 1;
}

Value transfer(Value value, Device* device, Layout layout) {
  const DType dtype = value.dtype;
  if (layout.size() == 0) return {allocate_node(0, device), std::move(layout), dtype};
  if (device != nullptr && value.node->device() != nullptr) {
    value = send(std::move(value), nullptr, layout);
  }
  if (!is_host_constant(value)) return send(std::move(value), device, std::move(layout));
  return defer_on(device, op<"astype">(), dtype, std::move(layout), {&value, 1});
}

Value transfer(Value value, Device* device) {
  if (value.node->device() == device) return value;
  const Dims shape = value.shape();
  value.layout = without_repeats(std::move(value.layout));
  Layout layout = packed_layout(value.shape(), itemsize(value.dtype), stride_order(value.layout));
  Value result = transfer(std::move(value), device, std::move(layout));
  result.layout = broadcast_layout(result.layout, shape);
  return result;
}

}  // namespace plait

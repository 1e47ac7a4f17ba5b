#include "array/placement.h"

#include "array/primitive.h"
#include "backend/accelerator.h"
#include "base/error.h"
#include "device/devices.h"

namespace plait {

std::string_view name_of(const Device* device) {
  return (device != nullptr ? *device : cpu_device()).name();
}

Device* default_device() { return accelerators_in_use ? thread_selection().device : nullptr; }

void set_default_device(Device* device) {
  if (device != nullptr) accelerators_in_use = true;
  if (accelerators_in_use) thread_selection().device = device;
}

void OperandDevices::add(const Array& operand) {
  Device* const device = operand.device();
  if (device == nullptr && operand.ndim() == 0) return;
  if (found_.value_or(device) != device) {
    throw ValueError(call_, ": the arrays are on different devices, ", name_of(*found_), " and ",
                     name_of(device), ". Move one with to_device, or make it with device=.");
  }
  found_ = device;
}

Array copy_to(Device* device, const Array& array, Layout layout) {
  if (array.device() == device) return arrange(array, array.dtype(), std::move(layout));
  const OnDevice destination(device);
  return primitive(op<"transfer">(), {array}, array.dtype(), std::move(layout));
}

Array to_device(const Array& array, Device* device) {
  if (array.device() == device) return array;
  Array copy = copy_to(device, array, layout_like(array, array.dtype(), Order::keep));
  copy.set_scalar(array.is_scalar());
  return copy;
}

Array broadcast_on(const Array& array, Device* device) {
  if (array.device() == device) return array;
  const Array copy = to_device(array.view(without_repeats(array.layout())), device);
  return copy.view(broadcast_layout(copy.layout(), array.shape()));
}

void check_dtype(Device& device, DType dtype) {
  if (accelerator(device).has(dtype)) return;
  throw TypeError(device.name(), " does not support ", dtype,
                  ". Use another dtype, or keep the array on the CPU.");
}

Ref<Node> allocate_node(int64_t bytes, Device* device) {
  return device == nullptr ? Node::allocated(bytes)
                           : Node::computed(accelerator(*device).allocate(bytes));
}

}  // namespace plait

#include "python/calls/placing.h"

#include "python/calls/parameters.h"
#include "python/ndarray/array_object.h"

namespace plait::python {
namespace {

/// A list may hold itself, so the search has a limit. Conversion refuses one that is nested deeper.
// NOLINTNEXTLINE(misc-no-recursion)
bool add_arrays(OperandDevices& devices, std::span<PyObject* const> objects, int depth) {
  for (PyObject* object : objects) {
    if (PyList_Check(object) || PyTuple_Check(object)) {
      const std::span items(PySequence_Fast_ITEMS(object), PySequence_Fast_GET_SIZE(object));
      if (depth > max_ndim || !add_arrays(devices, items, depth + 1)) return false;
    } else if (is_array(object)) {
      devices.add(array_of(object));
    }
  }
  return true;
}

}  // namespace

CallDevice::CallDevice(std::string_view name, std::span<PyObject* const> arguments,
                       nb::handle device) {
  if (!device.is_none()) {
    scope_.emplace(to_accelerator(device));
  } else if (accelerators_in_use) {
    enter(name, arguments);
  }
}

nb::object CallDevice::move_new_array(nb::object result) {
  if (default_device() == nullptr || !is_exact_array(result)) return result;
  const Array& array = array_of(result);
  if (array.device() != nullptr || array.ndim() == 0 || array.storage().is_shared()) return result;
  Array moved = broadcast_on(array, default_device());
  // A write to the copy of a view would be lost.
  moved.set_writable(array.is_writable() && array.storage().reference_count() == 1);
  return wrap(std::move(moved));
}

void CallDevice::enter(std::string_view name, std::span<PyObject* const> arguments) {
  OperandDevices devices(name);
  add_arrays(devices, arguments, 0);
  scope_.emplace(devices.common());
}

}  // namespace plait::python

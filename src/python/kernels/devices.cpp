/// Devices, streams and events. Their public classes, in python/plait/_devices/, wrap these.
#include "device/devices.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "array/evaluation/booking.h"
#include "backend/discovery.h"
#include "backend/gpu/gpu.h"
#include "device/allocator.h"
#include "python/bindings.h"
#include "python/calls/parameters.h"
#include "python/calls/placing.h"

namespace plait::python {
namespace {

// A `shared_ptr` that nanobind made would take the GIL to die, which a worker must never do.
struct StreamHandle {
  std::shared_ptr<Stream> stream;
};

struct EventHandle {
  SharedEvent event;
};

/// Waits, and frees the arrays that only the finished work kept alive.
template <class Awaited>
void synchronize(Awaited& awaited) {
  awaited.synchronize();
  settle_bookings();
  DeferredReference::drop_released();
}

}  // namespace

void define_devices(nb::module_& module) {
  nb::class_<Device>(module, "DeviceHandle")
      .def("name", &Device::name)
      .def("product_name",
           [](const Device& device) {
             const auto* const card = dynamic_cast<const gpu::Gpu*>(&device);
             return card != nullptr ? card->product_name() : "";
           })
      .def("is_cpu",
           [](const Device& device) {
             const auto* const card = dynamic_cast<const gpu::Gpu*>(&device);
             return card == nullptr || card->traits().is_cpu;
           })
      .def("memory",
           [](const Device& device) {
             const Device::Memory memory = device.memory();
             return std::tuple(memory.total, memory.used, memory.cached);
           })
      .def("empty_cache",
           [](Device& device) {
             if (&device == &cpu_device()) empty_cache();
             if (auto* const card = dynamic_cast<gpu::Gpu*>(&device)) card->empty_cache();
           })
      .def("has",
           [](Device& device, nb::handle dtype) {
             return &device == &cpu_device() || accelerator(device).has(to_dtype(dtype));
           })
      .def("queued", &Device::queued)
      .def("synchronize", synchronize<Device>)
      .def("new_stream", [](Device& device) { return StreamHandle{device.new_stream()}; })
      .def("current_stream", [](Device& device) { return StreamHandle{device.current_stream()}; });

  nb::class_<StreamHandle>(module, "StreamHandle")
      .def("record", [](const StreamHandle& self) { return EventHandle{self.stream->record()}; })
      .def("wait",
           [](const StreamHandle& self, const EventHandle& other) {
             while (self.stream->wait_for_room()) {
             }
             self.stream->wait(other.event);
           })
      .def("queued", [](const StreamHandle& self) { return self.stream->queued(); });

  nb::class_<EventHandle>(module, "EventHandle")
      .def("is_over", [](const EventHandle& self) { return self.event->is_over(); })
      .def("synchronize", [](const EventHandle& self) { synchronize(*self.event); });

  module.def("all_devices", all_devices, nb::rv_policy::reference);
  module.def("found_devices", found_devices, nb::rv_policy::reference);
  module.def("device_named", device_named, nb::rv_policy::reference);
  module.def("current_device", [] { return current_device().name(); });
  module.def("select_device", [](nb::handle name) { set_default_device(to_accelerator(name)); });
  module.def("accelerators_in_use", [] { return accelerators_in_use.load(); });
  module.def("device_of_call", [](std::string_view call, nb::handle arguments) {
    const CallDevice there(call, {arguments.ptr()});
    return name_of(default_device());
  });
  module.def(
      "select_stream",
      [](const StreamHandle* handle) {
        thread_selection().stream = handle != nullptr ? handle->stream : nullptr;
      },
      nb::arg("stream").none());
}

}  // namespace plait::python

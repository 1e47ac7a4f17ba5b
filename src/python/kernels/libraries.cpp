/// Libraries and calls of their functions. The public classes are in
/// python/plait/_devices/library.py.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <plait/dlpack.h>

#include "array/evaluation/booking.h"
#include "device/devices.h"
#include "device/mailbox.h"
#include "kernel/gpu/function.h"
#include "kernel/native_function.h"
#include "python/bindings.h"
#include "python/calls/dtypes.h"
#include "python/calls/operands.h"
#include "python/calls/parameters.h"
#include "python/exchange/dlpack.h"
#include "python/exchange/foreign.h"

namespace plait::python {
namespace {

using kernel::Argument;
using kernel::GpuFunction;
using kernel::NativeFunction;
using kernel::Signature;
using Words = std::vector<std::string>;

template <class Library>
struct Handle {
  std::shared_ptr<Library> library;
};

/// It is made before the call, so that no interrupt can part a queued call from its future.
struct CallHandle {
  int64_t number;
  std::optional<kernel::Receipt> receipt = {};
};

/// Converts one argument, and names it in any error.
class ArgumentReader {
 public:
  ArgumentReader(const Signature& function, size_t index) : function_(function), index_(index) {}

  Argument read(nb::handle object) const {
    if (is_array(object)) return array_of(object);
    if (is_python_number(object)) return to_number(object);
    if (PyArray_Check(object.ptr())) return share(object);
    if (PyArray_IsScalar(object.ptr(), Generic) && !PyBytes_Check(object.ptr())) {
      return read_numpy_scalar(object);
    }
    return wants_number() ? read_number(object) : read_buffer(object);
  }

 private:
  const kernel::CType& type() const { return function_.prototype().parameters[index_]; }
  bool wants_number() const { return type().form == kernel::CType::Form::value; }

  [[noreturn]] void refuse(std::string_view given) const {
    throw TypeError(
        function_.describe_parameter(index_), " needs ", wants_number() ? "a number" : "an array",
        wants_number() || !type().dtype ? "" : concat(" of ", *type().dtype), ", not ", given);
  }

  /// An array in the other byte order would be copied, and a write to it lost.
  Array share(nb::handle numpy_array) const {
    PyArrayObject* const array = as_numpy(numpy_array.ptr());
    if (!PyArray_ISNOTSWAPPED(array) || !matching_dtype(PyArray_DESCR(array))) {
      refuse(concat("an array of ", repr_of(numpy_array.attr("dtype"))));
    }
    return from_numpy(numpy_array);
  }

  Array read_numpy_scalar(nb::handle object) const {
    std::optional<Array> scalar = from_numpy_scalar(object);
    if (!scalar) refuse(repr_of(object.type()));
    scalar->set_writable(false);
    return *std::move(scalar);
  }

  Argument read_number(nb::handle object) const {
    if (PyFloat_Check(object.ptr())) return Number(PyFloat_AS_DOUBLE(object.ptr()));
    if (PyIndex_Check(object.ptr()) == 0) refuse(repr_of(object.type()));
    return to_number(checked(PyNumber_Index(object.ptr())));
  }

  Argument read_buffer(nb::handle object) const {
    if (PyObject_CheckBuffer(object.ptr()) != 0) {
      return share(import_from("numpy", "asarray")(checked(PyMemoryView_FromObject(object.ptr()))));
    }
    if (!has_dlpack(object)) refuse(repr_of(object.type()));
    if (nb::hasattr(object, "__dlpack_device__")) check_is_within_reach(object);
    return import_dlpack(object);
  }

  /// Importing another GPU's array might fail, or load a driver, before the device is compared.
  void check_is_within_reach(nb::handle object) const {
    const nb::object place = object.attr("__dlpack_device__")();
    const bool is_on_the_cpu = nb::int_(place[0]).equal(nb::int_(int{PLAIT_DL_CPU}));
    if (is_on_the_cpu == (&function_.device() == &cpu_device())) return;
    function_.refuse_device(index_, nb::str(nb::getattr(object, "device", place)).c_str());
  }

  const Signature& function_;
  size_t index_;
};

template <class Function>
std::vector<Argument> read_arguments(const Function& function, const nb::tuple& objects) {
  function.check_call(objects.size());
  std::vector<Argument> arguments;
  arguments.reserve(objects.size());
  for (const nb::handle object : objects) {
    arguments.push_back(ArgumentReader(function.signature(), arguments.size()).read(object));
  }
  return arguments;
}

nb::object to_python(const kernel::Outcome& outcome) {
  return outcome.dtype ? element_to_python(outcome.value.data(), *outcome.dtype) : nb::none();
}

nb::object run(const NativeFunction& function, const nb::tuple& objects) {
  return checked(
      guarded([&] { return to_python(function.run(read_arguments(function, objects))); }));
}

nb::object submit(const NativeFunction& function, const nb::tuple& objects, CallHandle& call) {
  return checked(guarded([&]() -> nb::object {
    call.receipt = function.submit(read_arguments(function, objects),
                                   [number = call.number] { mailbox::post(number); });
    return nb::none();
  }));
}

/// Without a `call`, it waits for the kernel.
nb::object launch(const GpuFunction& function, const nb::tuple& objects, CallHandle* call,
                  nb::handle grid, nb::handle block, nb::handle shared_bytes) {
  return checked(guarded([&]() -> nb::object {
    const kernel::Launch threads{to_dims(grid), to_dims(block), to_integer(shared_bytes)};
    std::function<void()> notify;
    if (call != nullptr) notify = [number = call->number] { mailbox::post(number); };
    kernel::Receipt receipt = function.submit(read_arguments(function, objects), threads, notify);
    if (call != nullptr) call->receipt = std::move(receipt);
    return nb::none();
  }));
}

template <class Function>
std::string describe_prototype(const Function& callable) {
  const Signature& function = callable.signature();
  std::string parameters;
  for (const kernel::CType& type : function.prototype().parameters) {
    parameters += concat(parameters.empty() ? "" : ", ", type);
  }
  return concat(function.name(), "(", parameters, ") -> ", function.prototype().result);
}

compile::Language to_language(const std::string& name) {
  if (name == "c") return compile::Language::c;
  if (name == "c++" || name == "cpp") return compile::Language::cpp;
  if (name == "fortran") return compile::Language::fortran;
  throw ValueError("language must be 'c', 'c++' or 'fortran', not '", name, "'");
}

gpu::Gpu& to_gpu(Device& device) {
  if (auto* const found = dynamic_cast<gpu::Gpu*>(&device)) return *found;
  throw ValueError(device.name(), " can't run a library's kernels");
}

template <class Library, class Function>
void define_handle(nb::module_& module, const char* class_name) {
  nb::class_<Handle<Library>>(module, class_name)
      .def("log",
           [](const Handle<Library>& self) {
             const std::string& log = self.library->log();
             return checked(PyUnicode_DecodeUTF8(log.data(), std::ssize(log), "replace"));
           })
      .def("unload", [](const Handle<Library>& self) { self.library->unload(); })
      .def(
          "get_function",
          [](const Handle<Library>& self, const std::string& name, std::optional<Words> parameters,
             std::optional<std::string> result) {
            return Function(self.library, name, {std::move(parameters), std::move(result)});
          },
          nb::arg("name"), nb::arg("parameters").none(), nb::arg("result").none());
}

void define_library(nb::module_& module) {
  using LibraryHandle = Handle<kernel::Library>;
  using GpuLibraryHandle = Handle<kernel::GpuLibrary>;
  define_handle<kernel::Library, NativeFunction>(module, "LibraryHandle");
  define_handle<kernel::GpuLibrary, GpuFunction>(module, "GpuLibraryHandle");
  module.def("compile_for_gpu", [](Device& device, const std::string& code, Words flags) {
    return GpuLibraryHandle{
        std::make_shared<kernel::GpuLibrary>(to_gpu(device), code, std::move(flags))};
  });
  module.def("load_on_gpu", [](Device& device, const nb::bytes& binary) {
    return GpuLibraryHandle{std::make_shared<kernel::GpuLibrary>(
        to_gpu(device), std::string(binary.c_str(), binary.size()))};
  });
  module.def("compile_library", [](Device& device, std::string code, const std::string& language,
                                   std::string compiler, Words flags, Words link_flags) {
    compile::Recipe recipe{std::move(code), to_language(language), std::move(compiler),
                           std::move(flags), std::move(link_flags)};
    return LibraryHandle{std::make_shared<kernel::Library>(device, std::move(recipe))};
  });
  module.def("open_library", [](Device& device, const nb::bytes& path) {
    return LibraryHandle{std::make_shared<kernel::Library>(device, std::string(path.c_str()))};
  });
}

void define_calls(nb::module_& module) {
  nb::class_<CallHandle>(module, "CallHandle")
      .def("__init__", [](CallHandle* self, int64_t number) { new (self) CallHandle{number}; })
      .def("is_queued", [](const CallHandle& call) { return call.receipt && call.receipt->end; })
      .def("is_over",
           [](const CallHandle& call) {
             return call.receipt && (!call.receipt->end || call.receipt->end->is_over());
           })
      .def("post_if_lost",
           [](const CallHandle& call) {
             const SharedEvent end = call.receipt ? call.receipt->end : nullptr;
             if (end && end->status() == Event::Status::lost) mailbox::post(call.number);
           })
      .def("result", [](const CallHandle& call) { return to_python(call.receipt.value().wait()); });
  nb::class_<NativeFunction>(module, "FunctionHandle")
      .def("describe", describe_prototype<NativeFunction>)
      .def("run", run)
      .def("submit", submit);
  nb::class_<GpuFunction>(module, "GpuFunctionHandle")
      .def("describe", describe_prototype<GpuFunction>)
      .def("submit", launch, nb::arg("arguments"), nb::arg("call").none(), nb::arg("grid"),
           nb::arg("block"), nb::arg("shared_bytes").none());
  module.def("post_number", mailbox::post);
  module.def("collect_numbers", [] {
    void* const token = host().unlock();
    std::vector<int64_t> numbers = mailbox::collect();
    host().relock(token);
    return numbers;
  });
  module.def("settle_bookings", [] {
    settle_bookings();
    DeferredReference::drop_released();
  });
}

}  // namespace

void define_libraries(nb::module_& module) {
  define_library(module);
  define_calls(module);
}

}  // namespace plait::python

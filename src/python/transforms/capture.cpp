#include "python/transforms/capture.h"

#include <optional>

#include "array/tracing/dry_run.h"
#include "array/tracing/withholding.h"
#include "python/bindings.h"
#include "python/calls/operands.h"
#include "python/calls/parameters.h"

namespace plait::python {
namespace {

[[noreturn]] void refuse_withheld() {
  throw NotNative(
      "this needs the values of an array that sym.trace has written to, and they depend on the "
      "inputs. Use plait.where in place of a branch, or move this out of the function");
}

struct Running {
  DryRun dry_run;
  Withholding withholding{refuse_withheld};
};

/// It can be stopped before Python lets go of it.
class Capture {
 public:
  void stop() { running_.reset(); }

  nb::object hollow(nb::handle shape, nb::handle dtype) {
    return wrap(running().dry_run.hollow(to_dims(shape), to_parameter<DType>(dtype)));
  }

  void withhold(nb::handle array) { running().withholding.add(to_array(array)); }
  bool is_older(nb::handle array) { return running().withholding.is_older(to_array(array)); }

 private:
  Running& running() {
    if (!running_) throw TypeError("an array or a size was used after its sym.trace ended");
    return *running_;
  }

  std::optional<Running> running_{std::in_place};
};

/// A number for the array's storage, and the offset there of its first element.
nb::object place_of(nb::handle object) {
  const Array array = to_array(object);
  return nb::make_tuple(reinterpret_cast<uintptr_t>(&array.storage()), array.layout().offset);
}

}  // namespace

bool is_symbolic(nb::handle object) {
  if (!is_array(object)) return nb::isinstance(object, reinterpret_cast<PyObject*>(array_type));
  try {
    trace_of(array_of(object));
    return false;
  } catch (const NotNative&) {
    return true;
  }
}

void define_capture(nb::module_& module) {
  symbolic_error =
      checked(PyErr_NewException("plait.SymbolicError", PyExc_TypeError, nullptr)).release().ptr();
  module.attr("SymbolicError") = nb::handle(symbolic_error);
  module.def("place_of", place_of);
  module.def("is_symbolic", is_symbolic, nb::arg("object").none());
  module.def("is_hollow", [](nb::handle array) { return is_hollow(to_array(array)); });
  nb::class_<Capture>(module, "Capture")
      .def(nb::init<>())
      .def("stop", &Capture::stop)
      .def("hollow", &Capture::hollow)
      .def("withhold", &Capture::withhold)
      .def("is_older", &Capture::is_older);
}

}  // namespace plait::python

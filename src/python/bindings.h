/// The parts of the extension module. Each is in the file of the same name.
#pragma once

#include <vector>

#include "python/calls/boundary.h"

namespace plait::python {

/// The slots of a type, which are gathered before it is made.
class Slots {
 public:
  template <class Target>
  void add(int slot, Target* target) {
    slots_.push_back({slot, reinterpret_cast<void*>(target)});
  }

  /// Ends the list, and makes a type of it.
  PyTypeObject* make_type(const char* name, int size, unsigned flags) && {
    slots_.push_back({0, nullptr});
    PyType_Spec specification{name, size, 0, flags, slots_.data()};
    return reinterpret_cast<PyTypeObject*>(
        checked(PyType_FromSpec(&specification)).release().ptr());
  }

 private:
  std::vector<PyType_Slot> slots_;
};

void add_attribute_slots(Slots& slots);
void add_export_slots(Slots& slots);
void add_operator_slots(Slots& slots);
void add_scalar_slots(Slots& slots);
void add_subscript_slots(Slots& slots);

/// Makes `array_type`, which the rest add methods to.
void define_ndarray(nb::module_& module);

void define_compiler(nb::module_& module);
void define_conversions(nb::module_& module);
void define_creation(nb::module_& module);
void define_devices(nb::module_& module);
void define_draws(nb::module_& module);
void define_element_kernels(nb::module_& module);
void define_exports();
void define_ffi(nb::module_& module);
void define_files(nb::module_& module);
void define_flags(nb::module_& module);
void define_fourier(nb::module_& module);
void define_internals(nb::module_& module);
void define_jitted(nb::module_& module);
void define_joining(nb::module_& module);
void define_libraries(nb::module_& module);
void define_linalg(nb::module_& module);
void define_maths(nb::module_& module);
void define_rearranging(nb::module_& module);
void define_reductions(nb::module_& module);
void define_scalars();
void define_scans(nb::module_& module);
void define_selection(nb::module_& module);
void define_signals(nb::module_& module);
void define_sorting(nb::module_& module);
void define_special(nb::module_& module);
void define_transforms(nb::module_& module);
void define_trees(nb::module_& module);
void define_ufuncs(nb::module_& module);
void define_views(nb::module_& module);

/// Gives scalars the attributes of Python's numbers.
void define_attributes();

}  // namespace plait::python

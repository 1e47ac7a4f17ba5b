/// Fourier transforms, with NumPy's as their kernel.
#include <algorithm>
#include <array>

#include "array/functions/fourier.h"
#include "base/host.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

using Norm = FourierTransform::Norm;

constexpr std::array norm_names{"backward", "ortho", "forward"};

Norm to_norm(nb::handle name) {
  if (name.is_none()) return Norm::backward;
  const auto* const found =
      std::ranges::find_if(norm_names, [&](const char* each) { return name.equal(nb::str(each)); });
  if (found == norm_names.end()) {
    throw ValueError("invalid norm ", repr_of(name),
                     "; it must be 'backward', 'ortho' or 'forward'");
  }
  return static_cast<Norm>(found - norm_names.begin());
}

/// A NumPy array that doesn't keep its memory alive.
nb::object lend(cpu::Elements elements, int flags) {
  const Layout& layout = elements.layout;
  return checked(PyArray_NewFromDescr(&PyArray_Type, new_descriptor(elements.dtype), layout.ndim(),
                                      reinterpret_cast<const npy_intp*>(layout.shape.data()),
                                      reinterpret_cast<const npy_intp*>(layout.strides.data()),
                                      elements.base + layout.offset, flags, nullptr));
}

bool run_in_numpy(FourierTransform transform, cpu::Elements result, cpu::Elements input, int axis) {
  const std::string name =
      concat(transform.is_inverse ? "i" : "", transform.is_real ? "rfft" : "fft");
  const int64_t length = (transform.is_inverse ? result : input).layout.shape[axis];
  return with_engine_lock([&] {
    try {
      call_python(import_from("plait.fft", "_run_in_numpy"), nb::str(name.c_str()), lend(input, 0),
                  nb::int_(length), nb::int_(axis),
                  nb::str(norm_names[static_cast<int>(transform.norm)]),
                  lend(result, NPY_ARRAY_WRITEABLE));
    } catch (const nb::python_error& error) {
      // The frames of its traceback would hold the lent arrays for longer than their memory lasts.
      PyException_SetTraceback(error.value().ptr(), Py_None);
      PyErr_SetObject(error.type().ptr(), error.value().ptr());
      throw_python_error();
    }
  });
}

}  // namespace

void define_fourier(nb::module_& module) {
  set_fourier_kernel(run_in_numpy);
  define_function(module, "_fourier(a, n, axis, norm, is_inverse, is_real)",
                  "A Fourier transform along one axis.",
                  [](const Array& array, std::optional<int64_t> length, int64_t axis,
                     nb::handle norm, bool is_inverse, bool is_real) -> nb::object {
                    return wrap(fourier({is_inverse, is_real, to_norm(norm)}, array, length, axis));
                  });
}

}  // namespace plait::python

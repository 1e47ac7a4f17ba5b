#include "python/ndarray/remaking.h"

#include <algorithm>
#include <array>

#include "array/creation.h"
#include "array/indexing/indexing.h"
#include "base/host.h"
#include "python/calls/definitions.h"
#include "python/exchange/foreign.h"

namespace plait::python {
namespace {

/// An operation that has let go of the GIL still refers to its operands, so it must finish first.
void replace(nb::handle self, Array array) {
  pause_unlocked_work();
  std::swap(object_of(self).array(), array);
  resume_unlocked_work();
}

template <class Remake>
int set_attribute(PyObject* self, const char* name, PyObject* value, Remake remake) {
  return guarded([&] {
    if (value == nullptr || array_of(self).is_scalar()) {
      throw_python_error(PyExc_AttributeError, value == nullptr
                                                   ? concat("cannot delete '", name, "'")
                                                   : concat("cannot set '", name, "' of a scalar"));
    }
    replace(self, remake(array_of(self)));
    return 0;
  });
}

void check_resizable(nb::handle self, bool refuses_views) {
  const Array& array = array_of(self);
  if (object_of(self).base != nullptr || foreign_owner(array).is_valid()) {
    throw ValueError("cannot resize an array that does not own its data");
  }
  if (refuses_views && (array.storage().reference_count() > 1 || array.is_shared())) {
    throw ValueError("cannot resize an array that has views. Use plait.resize, or refcheck=False");
  }
}

/// The elements keep their order in memory, and zeros follow them.
void resize(nb::handle self, const Dims& shape, bool refuses_views) {
  const Array& array = array_of(self);
  const int64_t width = itemsize(array.dtype());
  const bool is_c = is_c_contiguous(array.layout(), width);
  if (!is_c && !is_fortran_contiguous(array.layout(), width)) {
    throw ValueError("cannot resize an array with shape ", array.shape(), " and strides ",
                     array.strides(), ", which is not contiguous");
  }
  check_allocation(shape, array.dtype());
  if (array.is_scalar()) return;
  const Order order = is_c ? Order::c : Order::fortran;
  if (element_count(shape) == array.size()) return replace(self, reshape(array, shape, order));

  check_resizable(self, refuses_views);
  Array resized = zeros(shape, array.dtype(), order);
  const std::array kept{IndexItem::slice(0, std::min(array.size(), resized.size()))};
  assign_index(ravel(resized, order), kept, index(ravel(array, order), kept));
  resized.set_writable(array.is_writable());
  replace(self, std::move(resized));
}

}  // namespace

int set_shape(PyObject* self, PyObject* value, void* /*closure*/) {
  return set_attribute(self, "shape", value, [value](const Array& array) {
    const Dims shape = to_dims(value);
    Array reshaped = reshape(array, shape);
    if (&reshaped.storage() == &array.storage()) return reshaped;
    throw_python_error(PyExc_AttributeError,
                       concat("an array with strides ", array.strides(), " cannot take shape ",
                              shape, " in place. Use reshape, which copies"));
  });
}

int set_dtype(PyObject* self, PyObject* value, void* /*closure*/) {
  return set_attribute(self, "dtype", value,
                       [value](const Array& array) { return reinterpret(array, to_dtype(value)); });
}

void define_resize() {
  define_method(array_type, "resize(self, *new_shape, refcheck=True)",
                "Changes the shape and size in place. New elements are zero.",
                [](nb::handle self, const std::optional<Dims>& shape, bool refuses_views) {
                  if (shape) resize(self, *shape, refuses_views);
                });
}

}  // namespace plait::python

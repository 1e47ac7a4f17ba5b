/// Functions and methods that give other views of an array's elements.
#include "array/views.h"

#include "array/functions/strided.h"
#include "array/sharing.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

using Axes = std::optional<Dims>;

bool is_subtype(nb::handle object, PyTypeObject* base) {
  return PyType_Check(object.ptr()) &&
         PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(object.ptr()), base) != 0;
}

nb::object make_view(nb::handle self, nb::handle dtype, nb::handle type) {
  if (is_subtype(dtype, array_type) || is_subtype(dtype, &PyArray_Type)) {
    if (!type.is_none()) throw ValueError("view() got two types, and no dtype");
    std::swap(dtype, type);
  }
  if (type.is_none()) type = self.type();
  if (is_subtype(type, &PyArray_Type))
    return self.attr("__array__")().attr("view")(dtype.is_none() ? self.attr("dtype") : dtype,
                                                 type);
  if (!is_subtype(type, array_type)) throw ValueError(repr_of(type), " is not a type of array");

  const Array& array = array_of(self);
  Array view = reinterpret(array, dtype.is_none() ? array.dtype() : to_dtype(dtype));
  return derived_from(self, wrap_as(reinterpret_cast<PyTypeObject*>(type.ptr()), std::move(view)));
}

/// As in NumPy, a Python number gives its own attribute.
nb::object part_of(nb::handle object, const char* name) {
  if (is_python_number(object) || is_array(object)) return object.attr(name);
  return wrap(ArrayArgument(object)).attr(name);
}

void define_reshapes(nb::module_& module) {
  constexpr std::string_view reshape_doc =
      "The same elements in another shape: a view if possible.";
  constexpr auto reshape_body = [](const Array& array, Dims shape, Order order, CopyMode copy) {
    return reshape(array, std::move(shape), order, copy);
  };
  define_function(module, "reshape(a, /, shape, order='C', *, copy=None)", reshape_doc,
                  reshape_body);
  define_method(array_type, "reshape(self, *shape, order='C', copy=None)", reshape_doc,
                reshape_body);
  define_both(module, "ravel(a, order='C')", "The elements along one axis: a view if possible.",
              [](const Array& array, Order order) { return ravel(array, order); });
  define_method(array_type, "flatten(self, order='C')", "A copy of the elements, along one axis.",
                [](const Array& array, Order order) { return flatten(array, order); });
  define_both(module, "squeeze(a, axis=None)", "A view without axes of length 1.",
              [](const Array& array, const Axes& axes) { return squeeze(array, axes); });
  define_function(module, "expand_dims(a, axis)", "A view with more axes, of length 1.",
                  [](const Array& array, const Dims& axes) { return expand_dims(array, axes); });
  define_function(module, "broadcast_to(array, shape, subok=False)",
                  "A read-only view that repeats the elements to fill a shape.",
                  [](const Array& array, const Dims& shape, bool /*subok*/) {
                    return broadcast_to(array, shape);
                  });
}

void define_permutations(nb::module_& module) {
  constexpr std::string_view transpose_doc =
      "A view with the axes in the given order, or reversed.";
  constexpr auto transpose_body = [](const Array& array, const Axes& axes) {
    return axes ? transpose(array, *axes) : transpose(array);
  };
  define_function(module, "transpose(a, axes=None)", transpose_doc, transpose_body);
  define_method(array_type, "transpose(self, *axes)", transpose_doc, transpose_body);
  module.attr("permute_dims") = module.attr("transpose");
  define_both(module, "swapaxes(a, axis1, axis2)", "A view with two axes swapped.",
              [](const Array& array, int64_t first, int64_t second) {
                return swapaxes(array, first, second);
              });
  define_function(module, "moveaxis(a, source, destination)",
                  "A view with some axes moved, and the rest in their old order.",
                  [](const Array& array, const Dims& sources, const Dims& destinations) {
                    return moveaxis(array, sources, destinations);
                  });
  define_function(module, "flip(m, axis=None)",
                  "A view that runs backwards along some axes, or all.",
                  [](const Array& array, const Axes& axes) { return flip(array, axes); });
}

}  // namespace

void define_views(nb::module_& module) {
  define_reshapes(module);
  define_permutations(module);
  define_function(module, "_sliding_window_view(x, window_shape, axis=None)",
                  "A read-only view of every window of a shape.",
                  [](nb::handle object, const Dims& window, const Axes& axes) {
                    return sliding_window_view(to_array(object), window, axes);
                  });
  define_function(module, "real(val)", "The real part.",
                  [](nb::handle object) { return part_of(object, "real"); });
  define_function(module, "imag(val)", "The imaginary part.",
                  [](nb::handle object) { return part_of(object, "imag"); });
  define_method(array_type, "view(self, dtype=None, type=None)",
                "The same memory, as elements of another dtype or as another type of array.",
                [](nb::handle self, nb::handle dtype, nb::handle type) {
                  return make_view(self, dtype, type);
                });
  define_function(module, "may_share_memory(a, b, /, max_work=None)",
                  "Whether two arrays might overlap. If not, they certainly don't.",
                  [](const Array& a, const Array& b, nb::handle /*max_work*/) -> nb::object {
                    return nb::bool_(may_share_memory(a, b));
                  });
}

}  // namespace plait::python

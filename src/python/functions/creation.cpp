/// Functions that make new arrays.
#include "array/creation.h"

#include "array/write.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

using Type = std::optional<DType>;
using Shape = std::optional<Dims>;

/// Arguments that are accepted for NumPy's sake, and mean nothing here.
using Like = nb::handle;
using Subok = nb::handle;

void define_filled(nb::module_& module) {
  define_function(module, "empty(shape, dtype=None, order='C', *, device=None, like=None)",
                  "A new array whose elements are undefined.",
                  [](const Dims& shape, DType dtype, Order order, DeviceArgument, Like) {
                    return empty(shape, dtype, order);
                  });
  define_function(module, "zeros(shape, dtype=None, order='C', *, device=None, like=None)",
                  "A new array of zeros.",
                  [](const Dims& shape, DType dtype, Order order, DeviceArgument, Like) {
                    return zeros(shape, dtype, order);
                  });
  define_function(module, "ones(shape, dtype=None, order='C', *, device=None, like=None)",
                  "A new array of ones.",
                  [](const Dims& shape, DType dtype, Order order, DeviceArgument, Like) {
                    return full(shape, Number(1), dtype, order);
                  });
  define_function(module,
                  "full(shape, fill_value, dtype=None, order='C', *, device=None, like=None)",
                  "A new array filled with a value.",
                  [](const Dims& shape, Operand fill, Type dtype, Order order, DeviceArgument,
                     Like) { return full(shape, fill, dtype, order); });
  define_method(array_type, "fill(self, value, /)", "Sets every element to one value.",
                [](const Array& array, nb::handle value) {
                  const OperandArgument argument(value, array.dtype());
                  const Operand source = argument;
                  if (source.is_array() && source.array().ndim() != 0) {
                    throw ValueError("fill() needs one value, not shape ", source.array().shape());
                  }
                  assign(array, source);
                });
}

void define_imitations(nb::module_& module) {
  define_function(
      module,
      "empty_like(prototype, dtype=None, order='K', subok=True, shape=None, *, device=None)",
      "A new array like the given one, whose elements are undefined.",
      [](const Array& like, Type dtype, Order order, Subok, const Shape& shape, DeviceArgument) {
        return empty_like(like, {dtype, order, shape});
      });
  define_function(module,
                  "zeros_like(a, dtype=None, order='K', subok=True, shape=None, *, device=None)",
                  "A new array like the given one, of zeros.",
                  [](const Array& like, Type dtype, Order order, Subok, const Shape& shape,
                     DeviceArgument) { return zeros_like(like, {dtype, order, shape}); });
  define_function(module,
                  "ones_like(a, dtype=None, order='K', subok=True, shape=None, *, device=None)",
                  "A new array like the given one, of ones.",
                  [](const Array& like, Type dtype, Order order, Subok, const Shape& shape,
                     DeviceArgument) { return full_like(like, Number(1), {dtype, order, shape}); });
  define_function(
      module,
      "full_like(a, fill_value, dtype=None, order='K', subok=True, shape=None, *, device=None)",
      "A new array like the given one, filled with a value.",
      [](const Array& like, Operand fill, Type dtype, Order order, Subok, const Shape& shape,
         DeviceArgument) { return full_like(like, fill, {dtype, order, shape}); });
}

Array make_range(nb::handle start, nb::handle stop, nb::handle step, Type dtype) {
  if (start.is_none() && stop.is_none()) throw TypeError("arange() needs a stop");
  if (stop.is_none()) std::swap(start, stop);
  const nb::int_ zero(0);
  const nb::int_ one(1);
  if (start.is_none()) start = zero;
  if (step.is_none()) step = one;
  return arange(OperandArgument(start), OperandArgument(stop), OperandArgument(step), dtype);
}

nb::object make_samples(Operand start, Operand stop, int64_t count, bool endpoint, bool with_step,
                        Type dtype, int64_t axis) {
  Linspace result = linspace(start, stop, count, endpoint, dtype);
  if (axis != 0) result.samples = moveaxis(result.samples, {0}, {axis});
  nb::object samples = wrap(std::move(result.samples));
  if (!with_step) return samples;
  return nb::make_tuple(samples, wrap(std::move(result.step)));
}

void define_patterns(nb::module_& module) {
  define_function(module,
                  "arange(start=None, stop=None, step=None, dtype=None, *, device=None, like=None)",
                  "Evenly spaced values from `start`, or 0, up to but not including `stop`.",
                  [](nb::handle start, nb::handle stop, nb::handle step, Type dtype, DeviceArgument,
                     Like) { return make_range(start, stop, step, dtype); });
  define_function(module,
                  "linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0, "
                  "*, device=None)",
                  "`num` evenly spaced values from `start` to `stop`.",
                  [](Operand start, Operand stop, int64_t count, bool endpoint, bool with_step,
                     Type dtype, int64_t axis, DeviceArgument) {
                    return make_samples(start, stop, count, endpoint, with_step, dtype, axis);
                  });
  define_function(module, "eye(N, M=None, k=0, dtype=None, order='C', *, device=None, like=None)",
                  "A matrix with ones on the `k`th diagonal, and zeros elsewhere.",
                  [](int64_t rows, std::optional<int64_t> columns, nb::handle k, DType dtype,
                     Order order, DeviceArgument, Like) {
                    // A diagonal beyond 64 bits is clipped, and still lies outside the matrix.
                    const int64_t diagonal = PyNumber_AsSsize_t(k.ptr(), nullptr);
                    if (diagonal == -1 && PyErr_Occurred() != nullptr) throw_python_error();
                    return eye(rows, columns.value_or(rows), diagonal, dtype, order);
                  });
}

}  // namespace

void define_creation(nb::module_& module) {
  define_filled(module);
  define_imitations(module);
  define_patterns(module);
}

}  // namespace plait::python

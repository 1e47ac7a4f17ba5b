/// Functions that make an array of existing data: `array`, `asarray`, `astype` and their kin.
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/views.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/error_state.h"
#include "python/exchange/foreign.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// What an array must be like.
struct Requirements {
  std::optional<DType> dtype = {};
  Order order = Order::keep;
  CopyMode copy = CopyMode::if_needed;
  int ndim = 0;  ///< At least.

  /// Other data goes to the default device, but an array of plait's, or one on a card, moves only
  /// if it is told to.
  DeviceArgument device = {};
};

bool has_form(const Array& array, std::optional<DType> dtype, Order order) {
  if (dtype && *dtype != array.dtype()) return false;
  if (order == Order::c) return is_c_contiguous(array.layout(), itemsize(array.dtype()));
  return order != Order::fortran || is_fortran_contiguous(array.layout(), itemsize(array.dtype()));
}

Array convert(const Array& array, DType dtype, Order order, Casting casting = Casting::unsafe) {
  if (casting == Casting::unsafe) warn_if_lossy(array.dtype(), dtype);
  if (can_cast(array.dtype(), dtype, casting)) watch_cast(array, dtype);
  return astype(array, dtype, order, casting);
}

Array with_leading_axes(const Array& array, int ndim) {
  if (ndim > max_ndim) throw ValueError("ndmin must be at most ", max_ndim, ", not ", ndim);
  Dims axes;
  while (array.ndim() + axes.size() < ndim) axes.push_back(axes.size());
  return expand_dims(array, axes);
}

nb::object require(nb::handle object, const Requirements& wanted) {
  const bool stays = is_array(object) && !wanted.device.is_given;
  Device* const device = stays ? array_of(object).device() : default_device();
  if (is_exact_array(object) && wanted.copy != CopyMode::always) {
    const Array& array = array_of(object);
    if (!array.is_scalar() && array.ndim() >= wanted.ndim && array.device() == device &&
        has_form(array, wanted.dtype, wanted.order)) {
      return nb::borrow(object);
    }
  }

  Array array = to_array(object, wanted.dtype);
  const bool moves =
      array.device() != device && (wanted.device.is_given || array.device() == nullptr);
  const bool is_copy =
      moves || (!is_array(object) && !array.storage().is_shared() && array.is_writable());
  const bool must_copy = !has_form(array, wanted.dtype, wanted.order) ||
                         (!is_copy && (wanted.copy == CopyMode::always || array.is_scalar()));
  if (wanted.copy == CopyMode::never && (is_copy || must_copy)) {
    throw ValueError("unable to avoid a copy while making an array of ", repr_of(object.type()));
  }
  if (must_copy) array = convert(array, wanted.dtype.value_or(array.dtype()), wanted.order);
  if (moves) array = to_device(array, device);
  array.set_scalar(false);
  if (array.ndim() < wanted.ndim) array = with_leading_axes(array, wanted.ndim);
  return derived_from(object, wrap(std::move(array)));
}

nb::object cast(nb::handle object, DType dtype, Order order, Casting casting, bool copy) {
  const ArrayArgument array(object);
  const bool fits = order == Order::any
                        ? has_form(array, dtype, Order::c) || has_form(array, dtype, Order::fortran)
                        : has_form(array, dtype, order);
  if (copy || !fits) return wrap(convert(array, dtype, order, casting));
  return is_array(object) ? nb::borrow(object) : wrap(array);
}

void define_constructors(nb::module_& module) {
  using Type = std::optional<DType>;
  define_function(module,
                  "array(object, dtype=None, *, copy=True, order='K', subok=False, ndmin=0, "
                  "device=None, like=None)",
                  "An array with a copy of the data in an array, a buffer or nested sequences.",
                  [](nb::handle object, Type dtype, CopyMode copy, Order order, bool /*subok*/,
                     int ndim, DeviceArgument device, nb::handle /*like*/) {
                    return require(object, {dtype, order, copy, ndim, device});
                  });
  define_function(
      module, "asarray(a, dtype=None, order='K', *, device=None, copy=None, like=None)",
      "The argument as an array, which shares its memory if it can.",
      [](nb::handle object, Type dtype, Order order, DeviceArgument device, CopyMode copy,
         nb::handle /*like*/) { return require(object, {dtype, order, copy, 0, device}); });
  define_function(module, "ascontiguousarray(a, dtype=None, *, like=None)",
                  "As `asarray`, in C order and with at least one axis.",
                  [](nb::handle object, Type dtype, nb::handle /*like*/) {
                    return require(object, {.dtype = dtype, .order = Order::c, .ndim = 1});
                  });
  define_function(module, "asfortranarray(a, dtype=None, *, like=None)",
                  "As `asarray`, in Fortran order and with at least one axis.",
                  [](nb::handle object, Type dtype, nb::handle /*like*/) {
                    return require(object, {.dtype = dtype, .order = Order::fortran, .ndim = 1});
                  });
  define_function(
      module, "frombuffer(buffer, dtype=None, count=-1, offset=0, *, like=None)",
      "A 1-d array over the memory of a buffer.",
      [](nb::handle buffer, nb::handle dtype, nb::handle count, nb::handle offset,
         nb::handle /*like*/) {
        return from_numpy(import_from("numpy", "frombuffer")(buffer, dtype, count, offset));
      });
}

void define_copies(nb::module_& module) {
  define_function(module, "copy(a, order='K', subok=False)", "A copy of an array.",
                  [](nb::handle object, Order order, bool /*subok*/) {
                    return require(object, {.order = order, .copy = CopyMode::always});
                  });
  define_method(array_type, "copy(self, order='C')", "A copy of the array.",
                [](const Array& array, Order order) { return copy(array, order); });
  define_function(module, "astype(x, dtype, /, *, copy=True, device=None)",
                  "The elements, cast to another type.",
                  [](nb::handle object, DType dtype, bool copy, DeviceArgument device) {
                    if (device.is_given)
                      return require(object,
                                     {dtype, Order::keep,
                                      copy ? CopyMode::always : CopyMode::if_needed, 0, device});
                    return cast(object, dtype, Order::keep, Casting::unsafe, copy);
                  });
  define_method(array_type,
                "astype(self, dtype, order='K', casting='unsafe', subok=True, copy=True)",
                "The elements, cast to another type.",
                [](nb::handle self, DType dtype, Order order, Casting casting, bool /*subok*/,
                   bool copy) { return cast(self, dtype, order, casting, copy); });
  define_method(array_type, "to_device(self, device, /, *, stream=None)",
                "The array itself if it is on that device, and otherwise a copy there.",
                [](nb::handle self, DeviceArgument, nb::handle stream) {
                  if (!stream.is_none())
                    return call_python(import_from("plait._devices.streams", "move_on"), stream,
                                       self,
                                       nb::str(std::string(name_of(default_device())).c_str()));
                  if (array_of(self).device() == default_device()) return nb::borrow(self);
                  return wrap_as(Py_TYPE(self.ptr()), to_device(array_of(self), default_device()));
                });
}

}  // namespace

void define_conversions(nb::module_& module) {
  define_constructors(module);
  define_copies(module);
}

}  // namespace plait::python

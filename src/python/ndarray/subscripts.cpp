/// Indexing, `len` and iteration.
#include <array>
#include <cstring>

#include "array/indexing/advanced_indexing.h"
#include "array/indexing/indexing.h"
#include "array/indexing/subscript.h"
#include "array/write.h"
#include "python/bindings.h"
#include "python/calls/error_state.h"
#include "python/calls/fallback.h"
#include "python/calls/operands.h"
#include "python/calls/placing.h"
#include "python/ndarray/scalar_shortcuts.h"
#include "python/ndarray/selectors.h"

namespace plait::python {
namespace {

/// Where in the storage the element lies, if the keys are one integer in range for each axis.
/// All other keys, and all errors, are for the engine's general indexing.
[[gnu::always_inline]] inline std::optional<int64_t> element_offset(const Array& array, Keys keys) {
  if (std::ssize(keys) != array.ndim()) return std::nullopt;
  int64_t offset = array.layout().offset;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const std::optional<int64_t> given = peek_number<int64_t>(keys[axis]);
    if (!given) return std::nullopt;
    const int64_t extent = array.shape()[axis];
    const int64_t position = *given < 0 ? *given + extent : *given;
    if (position < 0 || position >= extent) return std::nullopt;
    offset += position * array.strides()[axis];
  }
  return offset;
}

/// Offers `sym.trace` or a symbol an index or value that was not native, or else rethrows.
nb::object offer(const char* method, const nb::tuple& arguments) {
  const nb::object trace = import_from("plait._fallback", "offer");
  nb::object result = trace(method, arguments, nb::dict());
  if (result.is(Py_NotImplemented)) throw;
  return result;
}

nb::object get_basic(PyObject* self, std::span<const IndexItem> items) {
  return derived_from(self, new_array([&] { return index(array_of(self), items); }));
}

PyObject* get_subscript(PyObject* self, PyObject* key) {
  const auto natively = [&] {
    const Array& array = array_of(self);
    const Keys keys = split_key(key);
    if (const std::optional<int64_t> offset = element_offset(array, keys);
        offset && array.is_at_hand()) {
      const std::byte* element = array.storage().node()->data() + *offset;
      return new_array([&] { return Array::scalar(element, array.dtype()); });
    }
    const CallDevice there("indexing", {self, key});
    IndexItems items;
    if (to_basic_items(keys, items)) return there.place(get_basic(self, items));
    return there.place(new_array([&] { return index(array, to_selectors(keys)); }));
  };
  return natively_or(natively, [&] {
    return offer("ndarray.__getitem__", nb::make_tuple(nb::handle(self), nb::handle(key)));
  });
}

/// Stores a Python number, or a computed 0-d array of the same type. Returns false for all else.
[[gnu::always_inline]] inline bool store_element(PyObject* value, DType dtype, std::byte* bytes) {
  if (dtype == DType::float64 && PyFloat_CheckExact(value)) {
    const double number = PyFloat_AS_DOUBLE(value);
    std::memcpy(bytes, &number, sizeof number);
  } else if (is_exact_array(value)) {
    const Array& source = array_of(value);
    if (source.ndim() != 0 || source.dtype() != dtype || !source.is_at_hand()) return false;
    copy_element(bytes, source.data(), dtype);
  } else if (is_python_number(value)) {
    to_number(value).store(bytes, dtype);
  } else {
    return false;
  }
  return true;
}

/// An array may have leading axes of length 1 that its target lacks, but nested lists may not.
void check_depth(const Array& array, const IndexItems& items, Operand lists) {
  const Layout target = select(array.layout(), items);
  const bool is_truth_value = array.dtype() == DType::boolean && target.ndim() == 0;
  if (lists.array().ndim() > target.ndim() && !is_truth_value) {
    throw ValueError("cannot assign a sequence of shape ", lists.array().shape(),
                     " to elements of shape ", target.shape);
  }
}

void set_any(const Array& array, Keys keys, PyObject* value) {
  check_writable(array);
  IndexItems items;
  if (to_basic_items(keys, items)) {
    const OperandArgument source(value, array.dtype());
    if (PyList_Check(value) || PyTuple_Check(value)) check_depth(array, items, source);
    return assign_index(array, items, source);
  }
  const std::vector<Selector> selectors = to_selectors(keys);
  assign_selected(array, selectors, OperandArgument(value, array.dtype()));
}

[[gnu::always_inline]] inline void set_natively(const Array& array, PyObject* key,
                                                PyObject* value) {
  const std::optional<int64_t> offset = element_offset(array, split_key(key));
  std::array<std::byte, max_itemsize> element;
  if (offset && array.is_writable() && watched_errors() == 0 &&
      store_element(value, array.dtype(), element.data())) {
    assign_element(array, *offset, element.data());
  } else {
    set_any(array, split_key(key), value);
  }
}

int set_subscript(PyObject* self, PyObject* key, PyObject* value) {
  return guarded([&] {
    if (value == nullptr) throw ValueError("cannot delete an array's elements");
    const CallDevice there("assignment", {self, key, value});
    try {
      set_natively(array_of(self), key, value);
    } catch (const NotNative&) {
      offer("ndarray.__setitem__",
            nb::make_tuple(nb::handle(self), nb::handle(key), nb::handle(value)));
    }
    return 0;
  });
}

Py_ssize_t length(PyObject* self) {
  if (array_of(self).ndim() > 0) return array_of(self).shape()[0];
  PyErr_SetString(PyExc_TypeError, "len() of unsized object");
  return -1;
}

/// Python has already counted a negative position from the end.
PyObject* get_item(PyObject* self, Py_ssize_t position) {
  // Every iteration ends here, and a C++ exception would cost microseconds.
  const Array& array = array_of(self);
  if (array.ndim() > 0 && (position < 0 || position >= array.shape()[0])) {
    return PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis 0", position);
  }
  return natively_or(
      [&] { return get_basic(self, std::array{IndexItem::integer(position)}); },
      [&] { return offer("ndarray.__getitem__", nb::make_tuple(nb::handle(self), position)); });
}

PyObject* iterate(PyObject* self) {
  if (array_of(self).ndim() > 0) return PySeqIter_New(self);
  PyErr_SetString(PyExc_TypeError, "iteration over a 0-d array");
  return nullptr;
}

}  // namespace

void add_subscript_slots(Slots& slots) {
  slots.add(Py_mp_subscript, get_subscript);
  slots.add(Py_mp_ass_subscript, set_subscript);
  slots.add(Py_mp_length, length);
  slots.add(Py_sq_length, length);
  slots.add(Py_sq_item, get_item);
  slots.add(Py_tp_iter, iterate);
}

}  // namespace plait::python

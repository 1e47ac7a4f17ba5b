/// Indexing, `len` and iteration.
#include <array>
#include <cstring>

#include "array/indexing.h"
#include "array/write.h"
#include "python/bindings.h"
#include "python/fallback.h"
#include "python/numpy_api.h"
#include "python/operands.h"
#include "python/scalar_shortcuts.h"

namespace plait::python {
namespace {

using Keys = std::span<PyObject* const>;

/// What stood between the commas. It borrows `key`, the variable as well as the object.
Keys split(PyObject* const& key) {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {&PyTuple_GET_ITEM(key, 0), static_cast<size_t>(PyTuple_GET_SIZE(key))};
}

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

/// Whether a key that is not a slice, None or `...` selects by a mask or by arrays of positions.
bool is_advanced(PyObject* key) {
  if (is_array(key)) return array_of(key).ndim() > 0 || array_of(key).dtype() == DType::boolean;
  if (PyArray_Check(key)) return PyArray_NDIM(as_numpy(key)) > 0 || PyArray_ISBOOL(as_numpy(key));
  if (PyBool_Check(key) || PyArray_IsScalar(key, Bool)) return true;
  return PyIndex_Check(key) == 0 && !PyArray_IsAnyScalar(key);
}

int64_t to_position(PyObject* key) {
  const bool is_whole = is_array(key)        ? is_integer(array_of(key).dtype())
                        : PyArray_Check(key) ? PyArray_ISINTEGER(as_numpy(key))
                                             : PyIndex_Check(key) != 0;
  if (!is_whole) {
    throw IndexError("an index must be an integer, a slice, `...`, None, or an array of integers ",
                     "or bools, not ", repr_of(key));
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(key, PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) throw_python_error();
  return position;
}

/// Returns false if the keys are not all basic.
bool translate(Keys keys, IndexItems& items) {
  for (PyObject* key : keys) {
    if (PySlice_Check(key)) {
      Py_ssize_t start = 0;
      Py_ssize_t stop = 0;
      Py_ssize_t step = 0;
      checked(PySlice_Unpack(key, &start, &stop, &step));
      items.push_back(IndexItem::slice(start, stop, step));
    } else if (key == Py_None) {
      items.push_back(IndexItem::new_axis());
    } else if (key == Py_Ellipsis) {
      items.push_back(IndexItem::ellipsis());
    } else if (PyLong_CheckExact(key) || !is_advanced(key)) {
      items.push_back(IndexItem::integer(to_position(key)));
    } else {
      return false;
    }
  }
  return true;
}

nb::object get_basic(PyObject* self, std::span<const IndexItem> items) {
  return derived_from(self, new_array([&] { return index(array_of(self), items); }));
}

PyObject* get_subscript(PyObject* self, PyObject* key) {
  return guarded([&] {
    const Array& array = array_of(self);
    const Keys keys = split(key);
    if (const std::optional<int64_t> offset = element_offset(array, keys);
        offset && array.is_computed()) {
      const std::byte* element = array.storage().node()->data() + *offset;
      return new_array([&] { return Array::scalar(element, array.dtype()); });
    }
    IndexItems items;
    return translate(keys, items) ? get_basic(self, items)
                                  : call_numpy("operator", "getitem", {self, key});
  });
}

/// Stores a Python number, or a computed 0-d array of the same type. Returns false for all else.
[[gnu::always_inline]] inline bool store_element(PyObject* value, DType dtype, std::byte* bytes) {
  if (dtype == DType::float64 && PyFloat_CheckExact(value)) {
    const double number = PyFloat_AS_DOUBLE(value);
    std::memcpy(bytes, &number, sizeof number);
  } else if (is_exact_array(value)) {
    const Array& source = array_of(value);
    if (source.ndim() != 0 || source.dtype() != dtype || !source.is_computed()) return false;
    copy_element(bytes, source.data(), dtype);
  } else if (is_python_number(value)) {
    to_number(value).store(bytes, dtype);
  } else {
    return false;
  }
  return true;
}

bool is_mask(PyObject* key) {
  if (is_array(key)) return array_of(key).dtype() == DType::boolean;
  return PyArray_Check(key) && PyArray_ISBOOL(as_numpy(key));
}

/// Returns false unless the key is a mask, and the value is the same for all that it selects.
bool set_masked(const Array& array, Keys keys, PyObject* value) {
  if (keys.size() != 1 || !is_mask(keys[0])) return false;
  const Array mask = to_array(keys[0]);
  const OperandArgument argument(value, array.dtype());
  const Operand source = argument;
  if (source.is_array() && source.array().ndim() > std::max(0, array.ndim() - mask.ndim())) {
    return false;
  }
  assign_masked(array, mask, source);
  return true;
}

void set_any(PyObject* self, PyObject* key, PyObject* value) {
  const Array& array = array_of(self);
  check_writable(array);
  IndexItems items;
  if (translate(split(key), items)) {
    assign_index(array, items, OperandArgument(value, array.dtype()));
  } else if (!set_masked(array, split(key), value)) {
    call_numpy("operator", "setitem", {self, key, value});
  }
}

int set_subscript(PyObject* self, PyObject* key, PyObject* value) {
  return guarded([&] {
    if (value == nullptr) throw ValueError("cannot delete an array's elements");
    const Array& array = array_of(self);
    const std::optional<int64_t> offset = element_offset(array, split(key));
    std::array<std::byte, max_itemsize> element;
    if (offset && array.is_writable() && store_element(value, array.dtype(), element.data())) {
      assign_element(array, *offset, element.data());
    } else {
      set_any(self, key, value);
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
  return guarded([&] { return get_basic(self, std::array{IndexItem::integer(position)}); });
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

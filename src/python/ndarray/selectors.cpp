#include "python/ndarray/selectors.h"

#include <cstring>
#include <optional>

#include "array/creation.h"
#include "array/tracing/tracing.h"
#include "python/calls/operands.h"
#include "python/ndarray/scalar_shortcuts.h"
#include "python/numpy_api.h"

namespace plait::python {
namespace {

[[noreturn]] void refuse(PyObject* key) {
  throw IndexError("an index must be an integer, a slice, `...`, None, or an array of integers ",
                   "or bools, not ", repr_of(key));
}

/// Whether a key that is not a slice, None or `...` selects by a mask or by arrays of positions.
bool is_advanced(PyObject* key) {
  if (is_array(key)) {
    const Array& array = array_of(key);
    return !array.is_scalar() || array.dtype() == DType::boolean ||
           (array.is_traced() && is_abstract(array));
  }
  if (PyArray_Check(key) || PyBool_Check(key) || PyArray_IsScalar(key, Bool)) return true;
  return PyIndex_Check(key) == 0 && !PyArray_IsAnyScalar(key);
}

int64_t to_position(PyObject* key) {
  if (is_array(key) ? !is_integer(array_of(key).dtype()) : PyIndex_Check(key) == 0) refuse(key);
  const Py_ssize_t position = PyNumber_AsSsize_t(key, PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) throw_python_error();
  return position;
}

[[gnu::always_inline]] inline std::optional<IndexItem> to_basic_item(PyObject* key) {
  if (PySlice_Check(key)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    checked(PySlice_Unpack(key, &start, &stop, &step));
    return IndexItem::slice(start, stop, step);
  }
  if (key == Py_None) return IndexItem::new_axis();
  if (key == Py_Ellipsis) return IndexItem::ellipsis();
  if (!PyLong_CheckExact(key) && is_advanced(key)) return std::nullopt;
  return IndexItem::integer(to_position(key));
}

/// A short list of Python's ints is read here, in a fraction of the time that NumPy's parser takes.
std::optional<Array> from_short_list(PyObject* key) {
  constexpr int longest = 32;
  if (!PyList_CheckExact(key) || PyList_GET_SIZE(key) > longest) return std::nullopt;
  Array index = Array::allocated({{PyList_GET_SIZE(key)}, {sizeof(int64_t)}}, DType::int64);
  for (int64_t i = 0; i < index.size(); ++i) {
    const std::optional<int64_t> position = peek_number<int64_t>(PyList_GET_ITEM(key, i));
    if (!position) return std::nullopt;
    std::memcpy(index.data() + i * sizeof(int64_t), &*position, sizeof(int64_t));
  }
  return index;
}

Array to_index_array(PyObject* key) {
  if (std::optional<Array> index = from_short_list(key)) return *std::move(index);
  try {
    Array index = to_array(key);
    // An empty list is parsed as floats.
    const bool is_untyped = index.size() == 0 && !is_array(key) && !PyArray_Check(key);
    return is_untyped ? empty(index.shape(), DType::int64) : index;
  } catch (const NotNative&) {
    refuse(key);
  }
}

}  // namespace

bool to_basic_items(Keys keys, IndexItems& items) {
  for (PyObject* key : keys) {
    const std::optional<IndexItem> item = to_basic_item(key);
    if (!item) return false;
    items.push_back(*item);
  }
  return true;
}

std::vector<Selector> to_selectors(Keys keys) {
  std::vector<Selector> selectors;
  selectors.reserve(keys.size());
  for (PyObject* key : keys) {
    if (const std::optional<IndexItem> item = to_basic_item(key)) {
      selectors.emplace_back(*item);
    } else {
      selectors.emplace_back(to_index_array(key));
    }
  }
  return selectors;
}

}  // namespace plait::python

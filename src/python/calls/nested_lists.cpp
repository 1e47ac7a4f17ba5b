#include "python/calls/nested_lists.h"

#include <vector>

#include "array/elementwise.h"
#include "array/indexing/indexing.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "python/calls/dtypes.h"
#include "python/calls/operands.h"
#include "python/exchange/foreign.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// Gives NumPy objects of its own in place of plait's arrays.
class Substitution {
 public:
  /// Copies the lists and tuples in which something changes.
  nb::object apply_to(nb::object object) {
    if (is_array(object)) return substitute(std::move(object));
    PyObject* pointer = object.ptr();
    if (!PyList_Check(pointer) && !PyTuple_Check(pointer)) return object;
    if (path_.size() == max_ndim) {
      throw ValueError("sequences are nested more than ", max_ndim, " deep");
    }

    // Computing a scalar lets other threads change the list, so its size is read on every turn.
    nb::object result = object;
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(result.ptr()); ++i) {
      PyObject* item = PySequence_Fast_GET_ITEM(result.ptr(), i);
      if (is_python_number(item)) continue;
      path_.push_back(IndexItem::integer(i));
      nb::object replacement = apply_to(nb::borrow(item));
      path_.pop_back();
      if (replacement.is(item)) continue;
      if (result.is(object)) result = checked(PySequence_List(pointer));
      checked(PyList_SetItem(result.ptr(), i, replacement.release().ptr()));
    }
    return result;
  }

  /// Puts the arrays for which zeros stood into what NumPy made.
  Array complete(Array parsed) const {
    if (parts_.empty()) return parsed;
    Array whole =
        copy_to(default_device(), parsed, layout_like(parsed, parsed.dtype(), Order::keep));
    for (const Part& part : parts_) assign_index(whole, part.place, part.array);
    return whole;
  }

 private:
  struct Part {
    IndexItems place;
    Array array;
  };

  nb::object substitute(nb::object object) {
    const Array& array = array_of(object);
    if (array.is_traced() || is_transforming() || array.device() != nullptr) {
      parts_.push_back({path_, array});
      return checked(PyArray_Zeros(array.ndim(), array.shape().data(),
                                   new_descriptor(array.dtype()), /*is_f_order=*/0));
    }
    if (!is_exact_array(object) || !array.is_scalar()) return object;

    // NumPy parses its own scalars far faster than it would take the buffers of plait's.
    auto* descriptor = reinterpret_cast<PyArray_Descr*>(numpy_dtype(array.dtype()).ptr());
    return checked(PyArray_Scalar(array.data(), descriptor, nullptr));
  }

  IndexItems path_;
  std::vector<Part> parts_;
};

}  // namespace

Array parse_array(nb::handle data, std::optional<DType> dtype) {
  constexpr int flags = NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY;
  Substitution substitution;
  const nb::object plain = substitution.apply_to(nb::borrow(data));
  Array parsed = from_numpy(checked(park_if_ended([&, descriptor = new_descriptor(dtype)] {
    return PyArray_FromAny(plain.ptr(), descriptor, 0, 0, flags, nullptr);
  })));
  return substitution.complete(std::move(parsed));
}

}  // namespace plait::python

#include "python/transforms/leaves.h"

#include "array/placement.h"
#include "python/calls/dtypes.h"
#include "python/calls/operands.h"

namespace plait::python {
namespace {

/// A function may write to its argument, and must not seem to if it has only a copy.
Array on_default_device(Array shared) {
  if (default_device() == nullptr || shared.ndim() == 0) return shared;
  Array copy = to_default_device(std::move(shared));
  copy.set_writable(false);
  return copy;
}

}  // namespace

std::optional<Array> array_leaf(nb::handle leaf) {
  if (is_array(leaf)) return array_of(leaf);
  const bool is_numpy_array = PyArray_Check(leaf.ptr()) && !overrides_numpy(leaf);
  if (is_numpy_array && matching_dtype(PyArray_DESCR(as_numpy(leaf.ptr())))) {
    return on_default_device(to_array(leaf));
  }
  return PyArray_IsScalar(leaf.ptr(), Generic) ? from_numpy_scalar(leaf) : std::nullopt;
}

Array weak_scalar(nb::handle number) {
  Array scalar = to_array(number);
  scalar.set_scalar(true);
  scalar.set_weak(true);
  return scalar;
}

nb::object wrap_result(Array array) {
  array.set_weak(false);
  return wrap(std::move(array));
}

}  // namespace plait::python

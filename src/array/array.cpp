#include "array/array.h"

#include "array/evaluation/evaluate.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "base/error.h"

namespace plait {

void Array::compute() const {
  refuse_if_traced(*this, "this operation");
  if (device() != nullptr) {
    throw TypeError("this operation needs an array in main memory, but it is on ",
                    name_of(device()), ". Use to_device('cpu') first.");
  }
  // Another thread may give the storage a new pending value meanwhile.
  while (!is_computed()) evaluate(Ref(storage_->node()));
}

Layout layout_like(const Array& like, DType dtype, Order order) {
  const int64_t size = itemsize(like.dtype());
  const bool follows = order == Order::any || order == Order::keep;
  if (order == Order::c || (follows && is_c_contiguous(like.layout(), size))) {
    return c_layout(like.shape(), itemsize(dtype));
  }
  if (order == Order::fortran || is_fortran_contiguous(like.layout(), size)) {
    return fortran_layout(like.shape(), itemsize(dtype));
  }
  if (order == Order::any) return c_layout(like.shape(), itemsize(dtype));
  return packed_layout(like.shape(), itemsize(dtype), stride_order(like.layout()));
}

}  // namespace plait

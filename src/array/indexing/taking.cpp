#include "array/indexing/taking.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/selection.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

Array positions_for(const Array& indices, int64_t extent, int axis, IndexMode mode) {
  if (mode == IndexMode::raise) return check_positions(indices, extent, axis);
  const Array wide = astype(indices, DType::int64);
  return mode == IndexMode::wrap ? apply<"remainder">({wide, Number(extent)})
                                 : apply<"clip">({wide, Number(0), Number(extent - 1)});
}

Array take_from(const Array& array, const Array& indices, int axis, IndexMode mode) {
  Dims shape = array.shape();
  shape.erase(axis);
  for (int i = 0; i < indices.ndim(); ++i) shape.insert(axis + i, indices.shape()[i]);
  check_allocation(shape, array.dtype());

  const int64_t extent = array.shape()[axis];
  if (extent == 0 && !shape.contains(0)) {
    throw IndexError("take: cannot take from axis ", axis, ", which is empty");
  }
  // NumPy looks at the indices once for each place on the axes before theirs.
  if (indices.size() * element_count(array.shape(), axis_bit(axis) - 1) == 0) {
    return empty(shape, array.dtype());
  }
  const Array positions = reshape(positions_for(indices, extent, axis, mode), {indices.size()});
  Layout spread{array.shape(), Dims(array.ndim()), positions.layout().offset};
  spread.shape[axis] = positions.size();
  spread.strides[axis] = positions.strides()[0];
  return reshape(gather(array, positions.view(std::move(spread)), axis), shape);
}

void check_out(const Array& out, const Array& result) {
  if (out.shape() != result.shape()) {
    throw ValueError("take: 'out' has shape ", out.shape(), ", but the result has shape ",
                     result.shape());
  }
  if (!can_cast(out.dtype(), result.dtype())) {
    throw TypeError("take: cannot use an 'out' of type ", out.dtype(), " for ", result.dtype());
  }
}

Dims with_extent(Dims shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

}  // namespace

Array take(const Array& array, const Array& indices, std::optional<int64_t> axis, IndexMode mode,
           const Array* out) {
  if (is_inexact(indices.dtype())) {
    throw TypeError("take: the indices must be integers, not ", indices.dtype());
  }
  const Array source = axis && array.ndim() > 0 ? array : reshape(array, {array.size()});
  Array result =
      take_from(source, indices, normalize_axis("take", axis.value_or(0), source.ndim()), mode);
  result.set_scalar(result.ndim() == 0);
  if (out == nullptr) return result;
  check_out(*out, result);
  assign(*out, result);
  return *out;
}

Array take_along_axis(const Array& array, const Array& indices, std::optional<int64_t> axis) {
  constexpr std::string_view name = "take_along_axis";
  const Array source = axis ? array : reshape(array, {array.size()});
  const int along = normalize_axis(name, axis.value_or(0), source.ndim());
  if (!is_integer(indices.dtype())) {
    throw IndexError(name, ": the indices must be integers, not ", indices.dtype());
  }
  if (indices.ndim() != source.ndim()) {
    throw ValueError(name, ": indices of shape ", indices.shape(),
                     " must have as many axes as the array of shape ", source.shape());
  }
  Dims shape = indices.shape();
  if (!broadcast_with(shape, with_extent(source.shape(), along, 1))) {
    throw IndexError(name, ": indices of shape ", indices.shape(),
                     " do not broadcast with an array of shape ", source.shape());
  }
  check_allocation(shape, source.dtype());
  if (shape.contains(0)) return empty(shape, source.dtype());
  const int64_t extent = source.shape()[along];
  return gather(broadcast_to(source, with_extent(shape, along, extent)),
                broadcast_to(check_positions(indices, extent, along), shape), along);
}

}  // namespace plait

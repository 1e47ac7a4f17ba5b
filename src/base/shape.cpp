#include "base/shape.h"

#include "base/error.h"

namespace plait {

std::string describe(const Dims& dims) {
  std::string text = "(";
  for (int i = 0; i < dims.size(); ++i) text += concat(i > 0 ? ", " : "", dims[i]);
  return text + (dims.size() == 1 ? ",)" : ")");
}

int64_t element_count(const Dims& shape, AxisMask axes) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) count *= shape[axis];
  }
  return count;
}

void check_shape(const Dims& shape, int64_t itemsize) {
  if (shape.size() > max_ndim) {
    throw ValueError("an array can have at most ", max_ndim, " dimensions, found ", shape.size());
  }
  int64_t bytes = itemsize;
  for (const int64_t extent : shape) {
    if (extent < 0) throw ValueError("negative dimensions are not allowed, found shape ", shape);
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      throw ValueError("array is too big: the size of shape ", shape, " overflows 64 bits");
    }
  }
}

bool broadcast_with(Dims& shape, const Dims& other) {
  while (shape.size() < other.size()) shape.insert(0, 1);
  int64_t* extent = shape.end() - other.size();
  for (const int64_t wanted : other) {
    if (*extent == 1) *extent = wanted;
    if (wanted != 1 && wanted != *extent) return false;
    ++extent;
  }
  return true;
}

int normalize_axis(std::string_view op, int64_t axis, int ndim) {
  if (axis < -ndim || axis >= ndim) {
    throw AxisError(op, ": axis ", axis, " is out of bounds for array of dimension ", ndim);
  }
  return static_cast<int>(axis < 0 ? axis + ndim : axis);
}

AxisMask normalize_axes(std::string_view op, std::span<const int64_t> axes, int ndim) {
  AxisMask mask = 0;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(op, given, ndim);
    if (has_axis(mask, axis)) throw ValueError(op, ": duplicate value in 'axis' ", Dims(axes));
    mask |= axis_bit(axis);
  }
  return mask;
}

}  // namespace plait

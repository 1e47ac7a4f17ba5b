#include "array/views.h"

#include <algorithm>
#include <utility>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/indexing.h"
#include "base/error.h"

namespace plait {
namespace {

/// As `view_of`, for the functions that give NumPy's scalars back as scalars.
Array view_or_scalar(const Array& array, Layout&& layout, DType dtype) {
  Array result = view_of(array, std::move(layout), dtype);
  result.set_scalar(array.is_scalar() && result.ndim() == 0);
  return result;
}

Array view_or_scalar(const Array& array, Layout&& layout) {
  return view_or_scalar(array, std::move(layout), array.dtype());
}

/// `axes` must be a permutation.
Array permute(const Array& array, const Dims& axes) {
  Layout layout = array.layout();
  for (int axis = 0; axis < axes.size(); ++axis) {
    layout.shape[axis] = array.shape()[axes[axis]];
    layout.strides[axis] = array.strides()[axes[axis]];
  }
  return view_or_scalar(array, std::move(layout));
}

bool is_contiguous(const Array& array, Order order) {
  const int64_t width = itemsize(array.dtype());
  if (order == Order::keep) return array.size() == 0 || is_packed(array.layout(), width);
  return order == Order::fortran ? is_fortran_contiguous(array.layout(), width)
                                 : is_c_contiguous(array.layout(), width);
}

Order resolve_any(const Array& array, Order order) {
  if (order != Order::any) return order;
  const bool fortran = is_contiguous(array, Order::fortran) && !is_contiguous(array, Order::c);
  return fortran ? Order::fortran : Order::c;
}

/// Replaces a negative extent with the one that makes `shape` hold `size` elements.
void complete_shape(Dims& shape, int64_t size) {
  int64_t* unknown = nullptr;
  int64_t known = 1;
  bool overflows = false;
  for (int64_t& extent : shape) {
    if (extent >= 0) {
      overflows |= __builtin_mul_overflow(known, extent, &known);
    } else if (std::exchange(unknown, &extent) != nullptr) {
      throw ValueError("reshape: can only specify one unknown dimension, found shape ", shape);
    }
  }
  const bool fits = unknown != nullptr ? known != 0 && size % known == 0 : known == size;
  if (overflows || !fits) {
    throw ValueError("cannot reshape array of size ", size, " into shape ", shape);
  }
  if (unknown != nullptr) *unknown = size / known;
}

/// A contiguous array's elements in another shape.
Array repack(const Array& array, const Dims& shape, Order order) {
  const int64_t width = itemsize(array.dtype());
  Layout layout = order == Order::fortran ? fortran_layout(shape, width) : c_layout(shape, width);
  layout.offset = array.layout().offset;
  return view_or_scalar(array, std::move(layout));
}

/// Joins every two neighbouring axes that one stride can step through, and drops those of length 1.
Layout merge_axes(const Layout& layout, Order order) {
  Layout runs;
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    const int64_t extent = layout.shape[axis];
    const int64_t stride = layout.strides[axis];
    if (extent == 1) continue;
    const bool joins = runs.ndim() > 0 &&
                       (order == Order::fortran ? stride == runs.strides.back() * runs.shape.back()
                                                : runs.strides.back() == stride * extent);
    if (joins) {
      runs.shape.back() *= extent;
      if (order == Order::c) runs.strides.back() = stride;
    } else {
      runs.add_axis(extent, stride);
    }
  }
  return runs;
}

/// The layout that gives the same elements another shape, if there is one: each new axis must
/// divide one run of evenly spaced elements. There must be at least two elements.
std::optional<Layout> split_axes(const Layout& layout, const Dims& shape, Order order) {
  const Layout runs = merge_axes(layout, order);
  Layout result{{}, {}, layout.offset};
  int run = 0;
  int64_t covered = 1;
  for (const int64_t extent : shape) {
    if (covered == runs.shape[run] && run + 1 < runs.ndim()) {
      ++run;
      covered = 1;
    }
    const int64_t before = std::exchange(covered, covered * extent);
    if (runs.shape[run] % covered != 0) return {};
    const int64_t faster = order == Order::fortran ? before : runs.shape[run] / covered;
    result.add_axis(extent, runs.strides[run] * faster);
  }
  return result;
}

Array complex_part(const Array& array, int64_t part) {
  const DType dtype = real_dtype(array.dtype());
  Layout layout = array.layout();
  layout.offset += part * itemsize(dtype);
  return view_or_scalar(array, std::move(layout), dtype);
}

}  // namespace

Array view_of(const Array& array, Layout&& layout, DType dtype) {
  if (!array.is_scalar()) return array.view(std::move(layout), dtype);
  const Array separate = copy(array);
  layout.offset += separate.layout().offset - array.layout().offset;
  return separate.view(std::move(layout), dtype);
}

Array reshape(const Array& array, Dims shape, Order order, CopyMode mode) {
  if (order == Order::keep) throw ValueError("order 'K' is not permitted for reshaping");
  if (mode != CopyMode::always && shape == array.shape()) {
    return view_or_scalar(array, Layout(array.layout()));
  }
  complete_shape(shape, array.size());
  check_shape(shape, itemsize(array.dtype()));
  order = resolve_any(array, order);

  if (mode != CopyMode::always) {
    if (is_contiguous(array, order)) return repack(array, shape, order);
    if (auto layout = split_axes(array.layout(), shape, order)) {
      return array.view(std::move(*layout));
    }
  }
  if (mode == CopyMode::never) {
    throw ValueError("unable to avoid a copy while reshaping an array of shape ", array.shape(),
                     " and strides ", array.strides(), " into shape ", shape);
  }
  return repack(copy(array, order), shape, order);
}

Array ravel(const Array& array, Order order) {
  if (!is_contiguous(array, resolve_any(array, order))) return flatten(array, order);
  return repack(array, {array.size()}, Order::c);
}

Array flatten(const Array& array, Order order) {
  if (order != Order::keep) return repack(copy(array, order), {array.size()}, Order::c);

  // Unlike a copy, this visits broadcast axes where they stand, as a ufunc does.
  const Layout* const layout = &array.layout();
  return flatten(permute(array, agreed_order({&layout, 1})), Order::c);
}

Array transpose(const Array& array) {
  Layout layout = array.layout();
  std::reverse(layout.shape.begin(), layout.shape.end());
  std::reverse(layout.strides.begin(), layout.strides.end());
  return view_or_scalar(array, std::move(layout));
}

Array transpose(const Array& array, const Dims& axes) {
  if (axes.size() != array.ndim()) {
    throw ValueError("transpose: axes ", axes, " don't match an array of shape ", array.shape());
  }
  normalize_axes("transpose", axes, array.ndim());
  Dims permutation = axes;
  for (int64_t& axis : permutation) axis = normalize_axis("transpose", axis, array.ndim());
  return permute(array, permutation);
}

Array matrix_transpose(const Array& array) {
  if (array.ndim() < 2) {
    throw ValueError("matrix transpose needs at least 2 dimensions, found shape ", array.shape());
  }
  return swapaxes(array, -1, -2);
}

Array swapaxes(const Array& array, int64_t first, int64_t second) {
  first = normalize_axis("swapaxes", first, array.ndim());
  second = normalize_axis("swapaxes", second, array.ndim());
  Layout layout = array.layout();
  std::swap(layout.shape[first], layout.shape[second]);
  std::swap(layout.strides[first], layout.strides[second]);
  return array.view(std::move(layout));
}

Array moveaxis(const Array& array, const Dims& sources, const Dims& destinations) {
  const int ndim = array.ndim();
  const AxisMask moved = normalize_axes("moveaxis", sources, ndim);
  const AxisMask taken = normalize_axes("moveaxis", destinations, ndim);
  if (sources.size() != destinations.size()) {
    throw ValueError("moveaxis: source ", sources, " and destination ", destinations,
                     " must have the same number of elements");
  }
  Dims permutation(ndim);
  for (int i = 0; i < sources.size(); ++i) {
    permutation[normalize_axis("moveaxis", destinations[i], ndim)] =
        normalize_axis("moveaxis", sources[i], ndim);
  }
  for (int axis = 0, staying = 0; axis < ndim; ++axis) {
    if (has_axis(taken, axis)) continue;
    while (has_axis(moved, staying)) ++staying;
    permutation[axis] = staying++;
  }
  return permute(array, permutation);
}

Array squeeze(const Array& array, const std::optional<Dims>& axes) {
  // NumPy lets a 0-d array be squeezed along axis 0 or -1.
  const AxisMask chosen =
      axes ? normalize_axes("squeeze", *axes, std::max(array.ndim(), 1)) : all_axes(array.ndim());
  Layout layout{{}, {}, array.layout().offset};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const int64_t extent = array.shape()[axis];
    if (has_axis(chosen, axis) && extent == 1) continue;
    if (has_axis(chosen, axis) && axes) {
      throw ValueError("cannot squeeze out axis ", axis, " of shape ", array.shape(),
                       ", whose size is not equal to one");
    }
    layout.add_axis(extent, array.strides()[axis]);
  }
  return view_or_scalar(array, std::move(layout));
}

Array expand_dims(const Array& array, const Dims& axes) {
  Dims shape(array.ndim() + axes.size(), 1);
  check_shape(shape, itemsize(array.dtype()));
  const AxisMask added = normalize_axes("expand_dims", axes, shape.size());
  for (int axis = 0, old_axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(added, axis)) shape[axis] = array.shape()[old_axis++];
  }
  Array result = reshape(array, std::move(shape));
  result.set_scalar(false);
  return result;
}

Array broadcast_to(const Array& array, const Dims& shape) {
  check_shape(shape, itemsize(array.dtype()));
  if (!broadcasts_to(array.shape(), shape)) {
    throw ValueError("could not broadcast an array of shape ", array.shape(), " to shape ", shape);
  }
  Layout layout = broadcast_layout(array.layout(), shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) layout.strides[axis] = 0;
  }
  Array result = view_of(array, std::move(layout), array.dtype());
  result.set_writable(false);
  return result;
}

Array flip(const Array& array, const std::optional<Dims>& axes) {
  const int ndim = array.ndim();
  const AxisMask chosen = axes ? normalize_axes("flip", *axes, ndim) : all_axes(ndim);
  if (ndim == 0) return index(array, IndexItems());
  Layout layout = array.layout();
  if (layout.size() == 0) return array;
  for (int axis = 0; axis < ndim; ++axis) {
    if (!has_axis(chosen, axis)) continue;
    layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
    layout.strides[axis] = -layout.strides[axis];
  }
  return array.view(std::move(layout));
}

Array real(const Array& array) { return complex_part(array, 0); }

Array imag(const Array& array) {
  if (is_complex(array.dtype())) return complex_part(array, 1);
  Array result = zeros(array.shape(), array.dtype(), resolve_any(array, Order::any));
  result.set_scalar(array.is_scalar());
  result.set_writable(array.is_scalar());
  return result;
}

Array reinterpret(const Array& array, DType dtype) {
  const int64_t old_width = itemsize(array.dtype());
  const int64_t width = itemsize(dtype);
  Layout layout = array.layout();
  if (width == old_width) return view_or_scalar(array, std::move(layout), dtype);

  const auto refusal = [&](std::string_view reason) {
    return ValueError("cannot view ", array.dtype(), " of shape ", array.shape(), " as ", dtype,
                      ", which has another size: ", reason);
  };
  if (layout.ndim() == 0) throw refusal("there is no axis to resize");
  if (layout.shape.back() != 1 && layout.size() != 0 && layout.strides.back() != old_width) {
    throw refusal("the last axis must be contiguous");
  }
  const int64_t row_bytes = layout.shape.back() * old_width;
  if (row_bytes % width != 0) throw refusal("it must divide the bytes of the last axis");
  layout.shape.back() = row_bytes / width;
  layout.strides.back() = width;
  return array.view(std::move(layout), dtype);
}

}  // namespace plait

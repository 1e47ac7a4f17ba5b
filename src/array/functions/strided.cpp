#include "array/functions/strided.h"

#include <algorithm>

#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"
#include "base/overlap.h"

namespace plait {
namespace {

/// Unlike `byte_range`, it takes strides so long that they overflow.
bool lies_within(const Layout& layout, int64_t itemsize, ByteRange bytes) {
  int64_t first = layout.offset;
  int64_t last = layout.offset;
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(layout.shape[axis] - 1, layout.strides[axis], &reach)) return false;
    int64_t& end = reach < 0 ? first : last;
    if (__builtin_add_overflow(end, reach, &end)) return false;
  }
  return first >= bytes.begin && last <= bytes.end - itemsize;
}

/// `jit` replays a trace on arguments with the same layout, but perhaps with less memory around it.
ByteRange reachable_from(const Array& array) {
  if (is_tracing_for_jit() && is_abstract(array)) {
    return byte_range(array.layout(), itemsize(array.dtype()));
  }
  return {0, array.storage().node()->bytes()};
}

}  // namespace

Array diagonal(const Array& array, int64_t offset, int64_t first, int64_t second) {
  if (array.ndim() < 2) {
    throw ValueError("diagonal: the array must have at least two axes, found shape ",
                     array.shape());
  }
  const int down = normalize_axis("diagonal", first, array.ndim());
  const int across = normalize_axis("diagonal", second, array.ndim());
  if (down == across) throw ValueError("diagonal: axis1 and axis2 are both axis ", down);

  const Dims& shape = array.shape();
  const Dims& strides = array.strides();
  offset = std::clamp(offset, -shape[down], shape[across]);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);

  Layout layout{{}, {}, array.layout().offset};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (axis != down && axis != across) layout.add_axis(shape[axis], strides[axis]);
  }
  layout.add_axis(std::min(shape[down] - row, shape[across] - column),
                  strides[down] + strides[across]);
  if (layout.size() > 0) layout.offset += row * strides[down] + column * strides[across];
  Array result = array.view(std::move(layout));
  result.set_writable(false);
  return result;
}

Array sliding_window_view(const Array& array, const Dims& window, const std::optional<Dims>& axes) {
  constexpr std::string_view name = "sliding_window_view";
  const int count = axes ? axes->size() : array.ndim();
  if (window.size() != count) {
    throw ValueError(name, ": the window ", window, " must have one extent for each of ", count,
                     " axes");
  }
  Layout layout = array.layout();
  for (int i = 0; i < count; ++i) {
    const int axis = axes ? normalize_axis(name, (*axes)[i], array.ndim()) : i;
    if (window[i] < 0 || window[i] > layout.shape[axis]) {
      throw ValueError(name, ": the window ", window, " does not fit in shape ", array.shape());
    }
    layout.shape[axis] -= window[i] - 1;
    layout.add_axis(window[i], array.strides()[axis]);
  }
  check_shape(layout.shape, itemsize(array.dtype()));
  Array result = view_of(array, std::move(layout), array.dtype());
  result.set_writable(false);
  return result;
}

Array as_strided(const Array& array, const Dims& shape, const Dims& strides) {
  const int64_t width = itemsize(array.dtype());
  check_shape(shape, width);
  if (shape.size() != strides.size()) {
    throw ValueError("as_strided: shape ", shape, " and strides ", strides, " differ in length");
  }
  Layout layout{shape, strides, array.layout().offset};
  const ByteRange bytes = reachable_from(array);
  if (layout.size() > 0 && !lies_within(layout, width, bytes)) {
    throw ValueError("as_strided: shape ", shape, " with strides ", strides, ", starting at byte ",
                     layout.offset - bytes.begin, ", reaches outside the array's ", bytes.size(),
                     " bytes of memory");
  }
  // A stride that is never taken may be anything, and so could overflow in a later slice.
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.size() == 0 || shape[axis] == 1) {
      layout.strides[axis] = std::clamp(strides[axis], -bytes.size(), bytes.size());
    }
  }
  Array result = view_of(array, std::move(layout), array.dtype());
  if (is_transforming() && may_overlap_itself({nullptr, result.layout(), width})) {
    result.set_writable(false);
  }
  return result;
}

}  // namespace plait

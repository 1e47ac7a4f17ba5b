/// Views whose elements overlap as windows do.

#include "array/views.h"
#include "base/error.h"

namespace plait {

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

}  // namespace plait

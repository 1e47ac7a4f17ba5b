#include "array/functions/relabel.h"

#include <utility>

#include "array/views.h"
#include "base/error.h"

namespace plait {

Array relabel(const Array& array, const Dims& places, int ndim) {
  const auto misfit = [&] {
    return ValueError("relabel: shape ", array.shape(), " does not fit places ", places, " among ",
                      ndim, " axes");
  };
  if (places.size() != array.ndim() || ndim < 0 || ndim > max_ndim) throw misfit();

  Layout layout;
  layout.offset = array.layout().offset;
  for (int place = 0; place < ndim; ++place) layout.add_axis(1, 0);
  AxisMask taken = 0;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const int64_t length = array.shape()[axis];
    if (places[axis] < 0 && length == 1) continue;
    if (places[axis] < 0 || places[axis] >= ndim) throw misfit();
    const auto place = static_cast<int>(places[axis]);
    if (has_axis(taken, place) && layout.shape[place] != length) throw misfit();
    taken |= axis_bit(place);
    layout.shape[place] = length;
    layout.strides[place] += array.strides()[axis];
  }
  return view_of(array, std::move(layout), array.dtype());
}

}  // namespace plait

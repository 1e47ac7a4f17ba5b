#include "array/indexing/indexing.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "array/elementwise.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

using Items = std::span<const IndexItem>;
using ItemKind = IndexItem::Kind;

[[noreturn]] void too_many_indices(int ndim, int count) {
  throw IndexError("too many indices for array: array is ", ndim, "-dimensional, but ", count,
                   " were indexed");
}

/// The bytes from the start of an axis to a position on it.
int64_t distance_to(const Layout& layout, int axis, int64_t position) {
  const int64_t extent = layout.shape[axis];
  if (position < -extent || position >= extent) [[unlikely]] {
    throw IndexError("index ", position, " is out of bounds for axis ", axis, " with size ",
                     extent);
  }
  return (position < 0 ? position + extent : position) * layout.strides[axis];
}

bool selects_element(const Array& array, Items items) {
  return std::ssize(items) == array.ndim() &&
         std::all_of(items.begin(), items.end(),
                     [](const IndexItem& item) { return item.kind == ItemKind::integer; });
}

/// The bytes from the first element to the one that `items` selects.
int64_t distance_to_element(const Layout& layout, Items items) {
  int64_t distance = 0;
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    distance += distance_to(layout, axis, items[axis].start);
  }
  return distance;
}

void add_slice(Layout& result, const IndexItem& slice, int64_t extent, int64_t stride) {
  if (slice.step == 0) throw ValueError("slice step cannot be zero");

  // Going backwards, the bounds run from the last element to the place before the first.
  const bool backwards = slice.step < 0;
  const int64_t lowest = backwards ? -1 : 0;
  const auto clip = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, extent + lowest);
  };
  const int64_t start = clip(slice.start);
  const int64_t span = clip(slice.stop) - start;
  if (backwards ? span >= 0 : span <= 0) return result.add_axis(0, stride);

  // The test spares the common case a division.
  const int64_t count = slice.step == 1 ? span : (span + (backwards ? 1 : -1)) / slice.step + 1;
  result.offset += start * stride;
  result.add_axis(count, stride * slice.step);
}

void assign_at(const Array& array, int64_t offset, Operand source) {
  const DType dtype = array.dtype();
  alignas(max_itemsize) std::array<std::byte, max_itemsize> element;
  if (!source.is_array()) {
    source.number().store(element.data(), dtype);
    return assign_element(array, offset, element.data());
  }
  const Array& value = source.array();
  // An array of one element has a truth value, but no longer passes for any other number.
  if (value.ndim() > 0 && !(dtype == DType::boolean && value.size() == 1)) {
    throw ValueError("setting an array element with a sequence of shape ", value.shape());
  }
  if (value.dtype() != dtype || value.is_traced() || value.device() != nullptr) {
    return assign(array.view({{}, {}, offset}), source);
  }

  // The write may move the source's memory, so it can't read from there.
  std::memcpy(element.data(), value.data(), itemsize(dtype));
  assign_element(array, offset, element.data());
}

/// Whether NumPy checks the range of `source`, as it does a Python number's, instead of casting it.
bool is_range_checked(Operand source, DType dtype) {
  if (kind_of(dtype) != Kind::signed_integer || !source.is_array()) return false;
  const Array& value = source.array();
  return value.is_scalar() && !is_complex(value.dtype()) && !can_cast(value.dtype(), dtype) &&
         !is_abstract(value);
}

/// Raises unless `source` broadcasts to what one element of the mask selects.
void check_uniform(const Array& array, const Array& mask, const Array& source) {
  Dims selected(std::span(array.shape()).subspan(mask.ndim()));
  while (selected.size() < source.ndim()) selected.insert(0, 1);
  if (!broadcasts_to(source.shape(), selected)) {
    throw ValueError("could not broadcast input array from shape ", source.shape(), " into shape ",
                     selected, ", which each element of the mask selects");
  }
}

}  // namespace

int count_whole_axes(int ndim, Items items) {
  int indexed = 0;
  int ellipses = 0;
  for (const IndexItem& item : items) {
    if (item.kind == ItemKind::ellipsis) ++ellipses;
    if (item.kind == ItemKind::integer || item.kind == ItemKind::slice) ++indexed;
  }
  if (ellipses > 1) throw IndexError("an index can only have a single ellipsis ('...')");
  if (indexed > ndim) too_many_indices(ndim, indexed);
  return ndim - indexed;
}

Layout select(const Layout& layout, Items items) {
  const int whole_axes = count_whole_axes(layout.ndim(), items);
  Layout result;
  result.offset = layout.offset;
  int axis = 0;
  const auto keep_until = [&](int end) {
    for (; axis < end; ++axis) result.add_axis(layout.shape[axis], layout.strides[axis]);
  };
  for (const IndexItem& item : items) {
    switch (item.kind) {
      case ItemKind::integer: result.offset += distance_to(layout, axis++, item.start); break;
      case ItemKind::slice:
        add_slice(result, item, layout.shape[axis], layout.strides[axis]);
        ++axis;
        break;
      case ItemKind::new_axis: result.add_axis(1, 0); break;
      case ItemKind::ellipsis: keep_until(axis + whole_axes); break;
    }
  }
  keep_until(layout.ndim());
  if (result.ndim() > max_ndim) {
    throw IndexError("an array can have at most ", max_ndim,
                     " dimensions, but the indexing result would have ", result.ndim());
  }

  // An empty array may have no memory for an offset to point into.
  if (layout.shape.contains(0)) result.offset = layout.offset;
  return result;
}

void check_mask(const Array& array, const Array& mask, int first_axis) {
  if (mask.dtype() != DType::boolean) {
    throw IndexError("a mask must be boolean, found ", mask.dtype());
  }
  if (first_axis + mask.ndim() > array.ndim()) {
    too_many_indices(array.ndim(), first_axis + mask.ndim());
  }
  for (int axis = first_axis; axis < first_axis + mask.ndim(); ++axis) {
    const int64_t extent = mask.shape()[axis - first_axis];
    // NumPy lets an empty axis of a mask stand for any other.
    if (extent == array.shape()[axis] || extent == 0) continue;
    throw IndexError("boolean index did not match indexed array along axis ", axis,
                     "; size of axis is ", array.shape()[axis],
                     " but size of corresponding boolean axis is ", extent);
  }
}

Array index(const Array& array, Items items) {
  if (!selects_element(array, items)) {
    return view_of(array, select(array.layout(), items), array.dtype());
  }
  const int64_t distance = distance_to_element(array.layout(), items);
  if (!array.is_traced() && array.device() == nullptr) {
    return Array::scalar(array.data() + distance, array.dtype());
  }
  Array element = copy(array.view({{}, {}, array.layout().offset + distance}));
  element.set_scalar(true);
  return element;
}

void assign_index(const Array& array, Items items, Operand source) {
  check_writable(array);
  if (is_range_checked(source, array.dtype())) {
    const Number value =
        concrete_number(source.array(), "assignment to integers", Reading::decision);
    return assign_index(array, items, value);
  }
  if (!selects_element(array, items)) {
    return assign(array.view(select(array.layout(), items)), source);
  }
  assign_at(array, array.layout().offset + distance_to_element(array.layout(), items), source);
}

void assign_masked(const Array& array, const Array& mask, Operand source) {
  check_writable(array);
  check_mask(array, mask, 0);
  if (source.is_array()) check_uniform(array, mask, source.array());
  if (mask.size() == 0) return;
  Layout aligned = mask.layout();
  while (aligned.ndim() < array.ndim()) aligned.add_axis(1, 0);
  assign_where(array, mask.view(std::move(aligned)), source);
}

}  // namespace plait

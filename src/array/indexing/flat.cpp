#include "array/indexing/flat.h"

#include <array>
#include <optional>

#include "array/elementwise.h"
#include "array/indexing/advanced_indexing.h"
#include "array/indexing/nonzero.h"
#include "array/indexing/selection.h"
#include "array/indexing/taking.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

const IndexItem* integer_in(const Selector& key) {
  const auto* item = std::get_if<IndexItem>(&key);
  return item != nullptr && item->kind == IndexItem::Kind::integer ? item : nullptr;
}

IndexItems element_at(const Array& array, int64_t position) {
  const int64_t size = array.size();
  if (position < -size || position >= size) {
    throw IndexError("index ", position, " is out of bounds for size ", size);
  }
  IndexItems items;
  for (const int64_t i : coordinates_of(position < 0 ? position + size : position, array.shape())) {
    items.push_back(IndexItem::integer(i));
  }
  return items;
}

/// The positions that a slice or an ellipsis selects, as the places of one-byte elements.
Layout range_of(const Array& array, const IndexItem& item) {
  if (item.kind == IndexItem::Kind::new_axis) throw IndexError("a flat index cannot be None");
  return select({{array.size()}, {1}}, {&item, 1});
}

/// A view of what the key selects, in C order, if strides plainly can describe that.
std::optional<Array> view_for(const Array& array, const Selector& key) {
  const auto* item = std::get_if<IndexItem>(&key);
  if (item == nullptr) return std::nullopt;
  const Layout range = range_of(array, *item);
  if (array.ndim() == 1 || is_c_contiguous(array.layout(), itemsize(array.dtype()))) {
    return index(reshape(array, {array.size()}), std::span(item, 1));
  }
  if (range.size() == array.size() && range.strides[0] == 1) return array;
  return std::nullopt;
}

Array positions_for(const Array& array, const Selector& key) {
  if (const auto* item = std::get_if<IndexItem>(&key)) {
    const Layout range = range_of(array, *item);
    const Array steps = apply<"multiply">({positions(range.size()), Number(range.strides[0])});
    return apply<"add">({steps, Number(range.offset)});
  }
  const Array& indices = std::get<Array>(key);
  if (indices.dtype() != DType::boolean) return check_positions(indices, array.size(), 0);
  if (indices.shape() != Dims{array.size()}) {
    throw IndexError("a flat mask must have shape (", array.size(), ",), not ", indices.shape());
  }
  return flatnonzero(indices, "indexing with a mask");
}

/// The array with as few axes as a view can plainly have, but at least one.
Array with_few_axes(const Array& array) {
  const bool is_line = is_c_contiguous(array.layout(), itemsize(array.dtype()));
  return is_line ? reshape(array, {array.size()}) : array;
}

std::vector<Selector> unravel(Array positions, const Dims& shape) {
  std::vector<Selector> selectors(shape.size());
  for (int axis = shape.size() - 1; axis > 0; --axis) {
    selectors[axis] = apply<"remainder">({positions, Number(shape[axis])});
    positions = apply<"floor_divide">({positions, Number(shape[axis])});
  }
  selectors.front() = std::move(positions);
  return selectors;
}

/// `values`, which is not empty, over and over until it fills `shape`.
Array cycled(const Array& values, const Dims& shape) {
  if (values.size() == 1) return reshape(values, {});
  const int64_t count = element_count(shape);
  if (count > values.size()) {
    return reshape(take(values, positions(count), std::nullopt, IndexMode::wrap), shape);
  }
  const Array line = reshape(values, {values.size()});
  return reshape(index(line, std::array{IndexItem::slice(0, count)}), shape);
}

}  // namespace

Dims coordinates_of(int64_t position, const Dims& shape) {
  Dims coordinates(shape.size());
  if (shape.contains(0)) return coordinates;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    coordinates[axis] = axis == 0 ? position : position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

Array index_flat(const Array& array, const Selector& key) {
  if (const IndexItem* item = integer_in(key)) return index(array, element_at(array, item->start));
  if (const std::optional<Array> view = view_for(array, key)) return flatten(*view);
  const Array source = with_few_axes(array);
  return index(source, unravel(positions_for(array, key), source.shape()));
}

void assign_flat(const Array& array, const Selector& key, Operand source) {
  check_writable(array);
  if (const IndexItem* item = integer_in(key)) {
    return assign_index(array, element_at(array, item->start), source);
  }
  const Array values = source.is_array() ? source.array() : source.number().to_array(array.dtype());
  if (const std::optional<Array> view = view_for(array, key)) {
    if (values.size() > 0) assign(*view, cycled(values, view->shape()));
    return;
  }
  const Array target = with_few_axes(array);
  const Array places = positions_for(array, key);
  if (values.size() == 0) return;
  assign_index(target, unravel(places, target.shape()), cycled(values, places.shape()));
}

}  // namespace plait

#include "array/indexing/picks.h"

#include <numeric>
#include <optional>

#include "array/creation.h"
#include "array/indexing/nonzero.h"
#include "array/indexing/selection.h"
#include "base/error.h"

namespace plait {
namespace {

using Selectors = std::span<const Selector>;
using ItemKind = IndexItem::Kind;

bool is_mask(const Array& index) { return index.dtype() == DType::boolean; }

/// The index with whole slices in place of its arrays. A 0-d mask picks from a new axis.
IndexItems basic_items(Selectors selectors) {
  IndexItems items;
  for (const Selector& selector : selectors) {
    const Array* index = std::get_if<Array>(&selector);
    if (index == nullptr) {
      items.push_back(std::get<IndexItem>(selector));
    } else if (is_integer(index->dtype())) {
      items.push_back(IndexItem::slice());
    } else if (!is_mask(*index)) {
      throw IndexError("arrays used as indices must be of integer or boolean type, not ",
                       index->dtype());
    } else if (index->ndim() == 0) {
      items.push_back(IndexItem::new_axis());
    } else {
      items.resize(items.size() + index->ndim(), IndexItem::slice());
    }
  }
  return items;
}

/// The one stride that steps through some neighbouring axes in C order, if there is one.
std::optional<int64_t> joint_stride(const Layout& layout, int first, int count) {
  const int last = first + count - 1;
  for (int axis = first; axis < last; ++axis) {
    if (layout.strides[axis] != layout.shape[axis + 1] * layout.strides[axis + 1]) return {};
  }
  return layout.strides[last];
}

/// Deals out the axes of the view that the basic items select, to the block or to the positions.
class Resolver {
 public:
  Resolver(const Array& array, const IndexItems& items)
      : array_(array),
        view_(select(array.layout(), items)),
        whole_axes_(count_whole_axes(array.ndim(), items)) {}

  void add(const IndexItem& item) {
    if (item.kind == ItemKind::integer) {
      note_advanced();
      ++array_axis_;
      return;
    }
    is_past_advanced_ = has_advanced_;
    const int count = item.kind == ItemKind::ellipsis ? whole_axes_ : 1;
    keep_axes(count);
    if (item.kind != ItemKind::new_axis) array_axis_ += count;
  }

  void add(const Array& index) {
    note_advanced();
    if (is_mask(index)) return add_mask(index);
    unchecked_.push_back({static_cast<int>(picks_.positions.size()), array_axis_++});
    pick_axis(index);
  }

  Picks finish() && {
    keep_axes(view_.ndim() - view_axis_);
    picks_.block.offset = view_.offset;
    broadcast_positions();
    choose_order();
    for (const auto [pick, axis] : unchecked_) {
      Array& positions = picks_.positions[pick];
      // NumPy does not look at arrays that select nothing, but a 0-d one is an integer to it.
      const bool is_unused = picks_.shape.contains(0) && positions.ndim() > 0;
      positions = is_unused ? empty(picks_.shape, DType::int64)
                            : check_positions(positions, array_.shape()[axis], axis);
    }
    return std::move(picks_);
  }

 private:
  struct Unchecked {
    int pick, array_axis;
  };

  /// Arrays and integers that stand together leave their axes where they stood. Otherwise those
  /// come first.
  void note_advanced() {
    if (!std::exchange(has_advanced_, true)) picks_.place = picks_.block.ndim();
    if (is_past_advanced_) picks_.place = 0;
  }

  void keep_axes(int count) {
    for (; count > 0; --count, ++view_axis_) {
      picks_.block.add_axis(view_.shape[view_axis_], view_.strides[view_axis_]);
    }
  }

  void pick_axis(Array positions) {
    picks_.picked.add_axis(view_.shape[view_axis_], view_.strides[view_axis_]);
    picks_.positions.push_back(std::move(positions));
    ++view_axis_;
  }

  void add_mask(const Array& mask) {
    check_mask(array_, mask, array_axis_);
    array_axis_ += mask.ndim();
    if (mask.ndim() <= 1) return pick_axis(flatnonzero(mask, mask_call));

    const std::optional<int64_t> stride = joint_stride(view_, view_axis_, mask.ndim());
    if (stride && mask.size() > 0) {
      picks_.picked.add_axis(mask.size(), *stride);
      picks_.positions.push_back(flatnonzero(mask, mask_call));
      view_axis_ += mask.ndim();
    } else {
      for (Array& positions : nonzero(mask, mask_call)) pick_axis(std::move(positions));
    }
  }

  void broadcast_positions() {
    for (const Array& positions : picks_.positions) {
      if (broadcast_with(picks_.shape, positions.shape())) continue;
      std::string shapes;
      for (const Array& each : picks_.positions) shapes += concat(" ", each.shape());
      throw IndexError(
          "shape mismatch: indexing arrays could not be broadcast together with shapes", shapes);
    }
    const int ndim = picks_.shape.size() + picks_.block.ndim();
    if (ndim > max_ndim) {
      throw IndexError("an array can have at most ", max_ndim,
                       " dimensions, but the indexing result would have ", ndim);
    }
    check_allocation(picks_.result_shape(), array_.dtype());
  }

  /// Single elements are visited as a ufunc of the indices would, and blocks in C order.
  void choose_order() {
    picks_.order.resize(picks_.shape.size());
    std::iota(picks_.order.begin(), picks_.order.end(), 0);
    if (picks_.shape.size() < 2 || picks_.block.size() != 1) return;
    std::vector<Layout> layouts;
    std::vector<const Layout*> operands;
    layouts.reserve(picks_.positions.size());
    for (const Array& positions : picks_.positions) {
      operands.push_back(&layouts.emplace_back(broadcast_layout(positions.layout(), picks_.shape)));
    }
    picks_.order = agreed_order(operands);
  }

  const Array& array_;
  Layout view_;
  int whole_axes_;
  int array_axis_ = 0;
  int view_axis_ = 0;
  bool has_advanced_ = false;
  bool is_past_advanced_ = false;
  SmallVector<Unchecked, 4> unchecked_;
  Picks picks_;
};

}  // namespace

Dims Picks::result_shape() const {
  Dims result = block.shape;
  for (int axis = 0; axis < shape.size(); ++axis) result.insert(place + axis, shape[axis]);
  return result;
}

Picks resolve_picks(const Array& array, Selectors selectors) {
  Resolver resolver(array, basic_items(selectors));
  for (const Selector& selector : selectors) {
    std::visit([&](const auto& item) { resolver.add(item); }, selector);
  }
  return std::move(resolver).finish();
}

}  // namespace plait

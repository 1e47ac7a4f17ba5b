#include "array/indexing/advanced_indexing.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/few_picks.h"
#include "array/indexing/masking.h"
#include "array/indexing/selection.h"
#include "array/sharing.h"
#include "array/tracing/mirror.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

using Selectors = std::span<const Selector>;

/// A selection as `gather` and `scatter` see it: a stack of blocks, and one position in it for each
/// block that is selected. The blocks' axes run from slowest to fastest.
class Stack {
 public:
  Stack(const Array& array, Picks picks)
      : array_(array), picks_(std::move(picks)), block_order_(stride_order(picks_.block)) {}

  /// The selected elements, with NumPy's strides.
  Array read() const {
    const Array blocks = is_recorded() ? copied_if_needed() : in_place();
    const Array gathered = gather(blocks, positions(is_recorded()), 0);
    const Layout layout = packed_layout(picks_.result_shape(), itemsize(array_.dtype()), order());
    return gathered.view(layout);
  }

  /// `operation` is a kind of scatter, and `values` have the result's shape and type.
  void write(const Op& operation, const Array& values) const {
    const Array listed = reshape(transpose(values, order()), stacked(element_count(picks_.shape)));
    if (!is_recorded() && !listed.is_traced()) {
      return scatter_in_place(operation, in_place(), positions(false), listed, 0);
    }
    const Array target = with_axes(picks_.picked);
    const Array updated = scatter_by(operation, copied_if_needed(), positions(true), listed, 0);
    assign(target, reshape(updated, target.shape()));
  }

 private:
  /// Whether a transform may record the steps, and would then have to undo any overlap in a view.
  bool is_recorded() const {
    return is_transforming() || array_.is_traced() ||
           std::ranges::any_of(picks_.positions, &Array::is_traced);
  }

  /// The result's axes, from slowest to fastest.
  Dims order() const {
    Dims axes;
    for (const int64_t axis : picks_.order) axes.push_back(picks_.place + axis);
    for (const int64_t axis : block_order_) {
      axes.push_back(axis < picks_.place ? axis : axis + picks_.shape.size());
    }
    return axes;
  }

  Dims stacked(int64_t count) const {
    Dims shape{count};
    for (const int64_t axis : block_order_) shape.push_back(picks_.block.shape[axis]);
    return shape;
  }

  Array with_axes(Layout layout) const {
    const Layout& block = picks_.block;
    for (const int64_t axis : block_order_) layout.add_axis(block.shape[axis], block.strides[axis]);
    layout.offset += block.offset;
    return array_.view(std::move(layout));
  }

  /// The blocks in C order of the picked axes.
  Array copied_if_needed() const {
    return reshape(with_axes(picks_.picked), stacked(picks_.picked.size()));
  }

  Array in_place() const { return with_axes(span()); }

  /// One axis that passes every place on the picked axes, and maybe other places between them.
  Layout span() const {
    if (picks_.picked.ndim() == 1) return picks_.picked;
    int64_t step = 0;
    for (const int64_t stride : picks_.picked.strides) step = std::gcd(step, stride);
    if (step == 0) step = itemsize(array_.dtype());
    const ByteRange range = byte_range(picks_.picked, step);
    return {{range.size() / step}, {step}, range.begin};
  }

  /// Where each selected block is in the stack.
  Array combined_positions(bool in_c_order) const {
    if (picks_.positions.size() == 1) return picks_.positions.front();
    const Layout line = in_c_order ? Layout{{}, {1}} : span();
    const Dims strides =
        in_c_order ? c_layout(picks_.picked.shape, 1).strides : picks_.picked.strides;
    const int64_t step = line.strides[0];
    std::optional<Array> total;
    const auto add = [&](const Array& term) {
      total = total ? apply<"add">({*total, term}) : term;
    };
    for (int axis = 0; axis < strides.size(); ++axis) {
      const Array& term = picks_.positions[axis];
      add(strides[axis] == step ? term : apply<"multiply">({term, Number(strides[axis] / step)}));
    }
    if (!total || line.offset != 0) add(Number(-line.offset / step).to_array(DType::int64));
    return *std::move(total);
  }

  Array positions(bool in_c_order) const {
    Array flat = combined_positions(in_c_order);
    if (flat.ndim() != 1) flat = reshape(transpose(flat, picks_.order), {flat.size()});
    Layout layout{stacked(flat.size()), flat.strides(), flat.layout().offset};
    layout.strides.resize(layout.ndim(), 0);
    return flat.view(std::move(layout));
  }

  const Array& array_;
  Picks picks_;
  Dims block_order_;
};

/// `source` with the array's type and the given shape, in memory that a write to the array leaves
/// be.
Array values_for(const Array& array, Operand source, const Dims& shape) {
  Array values = source.is_array() ? source.array() : source.number().to_array(array.dtype());
  if (values.dtype() != array.dtype() || may_share_memory(values, array)) {
    values = astype(values, array.dtype());
  }
  Layout layout = values.layout();
  while (layout.ndim() > shape.size() && layout.shape[0] == 1) {
    layout.shape.erase(0);
    layout.strides.erase(0);
  }
  if (!broadcasts_to(layout.shape, shape)) {
    throw ValueError("shape mismatch: value array of shape ", values.shape(),
                     " could not be broadcast to indexing result of shape ", shape);
  }
  return values.view(broadcast_layout(layout, shape));
}

void update(const Op& operation, const Array& array, Selectors selectors, Operand source) {
  check_writable(array);
  Picks picks = resolve_picks(array, selectors);
  const Array values = values_for(array, source, picks.result_shape());
  if (picks.shape.size() > 1 && picks.block.ndim() == 0) {
    // The values have a say in NumPy's order, which decides the last of several for one place.
    const Layout indices = packed_layout(picks.shape, 1, picks.order);
    picks.order = agreed_order(std::array{&indices, &values.layout()});
  }
  if (values.size() > 0) Stack(array, std::move(picks)).write(operation, values);
}

/// NumPy is stricter about values for a lone mask that covers the whole array.
void check_values_for_mask(const Array& array, Selectors selectors, Operand source) {
  const Array* mask = selectors.size() == 1 ? std::get_if<Array>(selectors.data()) : nullptr;
  if (mask == nullptr || mask->dtype() != DType::boolean || mask->shape() != array.shape()) return;
  if (!source.is_array() || source.array().ndim() <= 1) return;
  throw TypeError("assignment through a mask needs a 0-d or 1-d value, not one of shape ",
                  source.array().shape());
}

/// Whether the key would be basic, if `vmap` or `jit` didn't let its integers vary.
bool stands_for_view(Selectors selectors) {
  return is_transforming() && std::ranges::all_of(selectors, [](const Selector& selector) {
           const Array* const array = std::get_if<Array>(&selector);
           return array == nullptr || (array->is_scalar() && is_integer(array->dtype()));
         });
}

}  // namespace

Array index(const Array& array, Selectors selectors) {
  if (std::optional<Array> few = read_few(array, selectors)) return *std::move(few);
  if (std::optional<Array> masked = read_by_mask(array, selectors)) return *std::move(masked);
  Picks picks = resolve_picks(array, selectors);
  const Dims shape = picks.result_shape();
  if (shape.contains(0)) return empty(shape, array.dtype());
  Array result = Stack(array, std::move(picks)).read();
  result.set_scalar(shape.empty() && std::ssize(selectors) == array.ndim());
  if (!result.is_scalar() && stands_for_view(selectors)) {
    const std::vector<Selector> key(selectors.begin(), selectors.end());
    add_mirror(
        {array, result,
         [key](const Array& whole) { return Stack(whole, resolve_picks(whole, key)).read(); },
         [key](const Array& whole, const Array& part) { assign_index(whole, key, part); }});
    result.set_writable(array.is_writable());
  }
  return result;
}

void assign_index(const Array& array, Selectors selectors, Operand source) {
  if (write_few(array, selectors, source) || write_by_mask(array, selectors, source)) return;
  check_values_for_mask(array, selectors, source);
  update(op<"scatter">(), array, selectors, source);
}

void add_at(const Array& array, Selectors selectors, Operand source) {
  update(op<"scatter_add">(), array, selectors, source);
}

void scatter_at(const Op& operation, const Array& array, Selectors selectors, Operand source) {
  update(operation, array, selectors, source);
}

}  // namespace plait

/// Also puts indexing in the registry, as "array.get" and "array.set".
#include "array/subscript.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "array/advanced_indexing.h"
#include "array/registration.h"
#include "array/tracing.h"
#include "array/write.h"

namespace plait {
namespace {

using Selectors = std::vector<Selector>;

/// A scalar is an integer like any other, unless a transform lets it vary.
bool is_position(const Array& key) {
  return key.is_scalar() && is_integer(key.dtype()) && !is_abstract(key);
}

Selector to_selector(ffi::AnyView key) {
  if (const Array* array = array_in(key); array != nullptr && !is_position(*array)) return *array;
  if (key.is_none()) return IndexItem::new_axis();
  if (const auto position = key.try_as<int64_t>()) return IndexItem::integer(*position);
  if (key.try_as<std::string_view>() == "...") return IndexItem::ellipsis();
  using Bound = std::optional<int64_t>;
  if (const auto slice = key.try_as<std::tuple<Bound, Bound, Bound>>()) {
    const auto [start, stop, step] = *slice;
    if (step == 0) throw ValueError("slice step cannot be zero");
    // As in Python, so that the step can be negated.
    return IndexItem::slice(start, stop, std::max(step.value_or(1), -INT64_MAX));
  }
  throw IndexError("an index must be an integer, a list of start, stop and step, '...', none, or ",
                   "an array of integers or bools, not ", key.description());
}

Selectors to_selectors(const ffi::List& keys) {
  Selectors selectors;
  selectors.reserve(keys.size());
  for (const ffi::Any& key : keys) selectors.push_back(to_selector(key));
  return selectors;
}

std::optional<IndexItems> basic_items(const Selectors& selectors) {
  IndexItems items;
  for (const Selector& selector : selectors) {
    if (!std::holds_alternative<IndexItem>(selector)) return std::nullopt;
    items.push_back(std::get<IndexItem>(selector));
  }
  return items;
}

Array get(const Array& array, const ffi::List& keys) {
  const Selectors selectors = to_selectors(keys);
  const std::optional<IndexItems> items = basic_items(selectors);
  return items ? index(array, *items) : index(array, selectors);
}

void set(const Array& array, const ffi::List& keys, const OwnedOperand& source) {
  check_writable(array);
  const Selectors selectors = to_selectors(keys);
  const std::optional<IndexItems> items = basic_items(selectors);
  items ? assign_index(array, *items, source) : assign_selected(array, selectors, source);
}

/// Whether the index is one mask, and the value is the same for all that it selects.
bool is_masked_fill(const Array& array, std::span<const Selector> selectors, Operand source) {
  const Array* mask = selectors.size() == 1 ? std::get_if<Array>(selectors.data()) : nullptr;
  if (mask == nullptr || mask->dtype() != DType::boolean) return false;
  return !source.is_array() || source.array().ndim() <= std::max(0, array.ndim() - mask->ndim());
}

[[maybe_unused]] const bool registered = [] {
  register_engine_function("array.get(x, index)", get);
  register_engine_function("array.set(x, index, value)", set);
  return true;
}();

}  // namespace

void assign_selected(const Array& array, std::span<const Selector> selectors, Operand source) {
  if (is_masked_fill(array, selectors, source)) {
    assign_masked(array, std::get<Array>(selectors.front()), source);
  } else {
    assign_index(array, selectors, source);
  }
}

}  // namespace plait

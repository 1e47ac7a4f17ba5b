/// Puts indexing in the registry, and the sizes of arrays, from which a graph can work out indices.
#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "array/abi/registration.h"
#include "array/indexing/advanced_indexing.h"
#include "array/indexing/subscript.h"
#include "array/tracing/tracing.h"
#include "array/write.h"

namespace plait {
namespace {

using Selectors = std::vector<Selector>;

/// A scalar is an integer like any other, unless a transform lets it vary.
bool is_position(const Array& key) {
  return key.is_scalar() && is_integer(key.dtype()) && !is_abstract(key);
}

[[noreturn]] void refuse(const ffi::Any& item) {
  throw IndexError(
      "an index must be an integer, a list of start, stop and step, \"...\", None, or ",
      "an array of integers or bools, not ", item.description());
}

Selector to_selector(const ffi::Any& item) {
  using Bound = std::optional<int64_t>;
  if (item.is_none()) return IndexItem::new_axis();
  if (const Array* array = array_in(item); array != nullptr && !is_position(*array)) return *array;
  if (const auto position = item.try_as<int64_t>()) return IndexItem::integer(*position);
  if (item.try_as<std::string_view>() == "...") return IndexItem::ellipsis();
  const auto slice = item.try_as<std::tuple<Bound, Bound, Bound>>();
  if (!slice) refuse(item);
  const auto [start, stop, step] = *slice;
  if (step == 0) throw ValueError("slice step cannot be zero");
  // As in Python, so that the step can be negated.
  constexpr int64_t lowest_step = -std::numeric_limits<int64_t>::max();
  return IndexItem::slice(start, stop, std::max(step.value_or(1), lowest_step));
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

Array index_by(const Array& array, const ffi::List& keys) {
  const Selectors selectors = to_selectors(keys);
  const std::optional<IndexItems> items = basic_items(selectors);
  return items ? index(array, *items) : index(array, selectors);
}

void assign_by(const Array& array, const ffi::List& keys, const OwnedOperand& source) {
  check_writable(array);
  const Selectors selectors = to_selectors(keys);
  const std::optional<IndexItems> items = basic_items(selectors);
  items ? assign_index(array, *items, source) : assign_selected(array, selectors, source);
}

[[maybe_unused]] const bool registered = [] {
  register_operation("index(x, key)", index_by);
  register_engine_function("array.set(x, key, value)", assign_by);
  register_operation("size(x, axis)", [](const Array& x, const std::optional<Dims>& axes) {
    return axes ? element_count(x.shape(), normalize_axes("size", *axes, x.ndim())) : x.size();
  });
  return true;
}();

}  // namespace
}  // namespace plait

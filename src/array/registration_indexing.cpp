/// Puts indexing in the registry, and the sizes of arrays, from which a graph can work out indices.
#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "array/advanced_indexing.h"
#include "array/registration.h"

namespace plait {
namespace {

[[noreturn]] void refuse(const ffi::Any& item) {
  throw IndexError(
      "an index must be an integer, a list of start, stop and step, \"...\", None, or ",
      "an array of integers or bools, not ", item.description());
}

Selector to_selector(const ffi::Any& item) {
  using Bound = std::optional<int64_t>;
  if (item.is_none()) return IndexItem::new_axis();
  if (const Array* array = array_in(item)) return *array;
  if (item.kind() == PLAIT_INT) return IndexItem::integer(item.as<int64_t>());
  if (item.try_as<std::string_view>() == "...") return IndexItem::ellipsis();
  const auto slice = item.try_as<std::tuple<Bound, Bound, Bound>>();
  if (!slice) refuse(item);
  const auto [start, stop, step] = *slice;
  if (step == 0) throw ValueError("slice step cannot be zero");
  // As in Python, so that the step can be negated.
  constexpr int64_t lowest_step = -std::numeric_limits<int64_t>::max();
  return IndexItem::slice(start, stop, std::max(step.value_or(1), lowest_step));
}

Array index_by(const Array& array, const ffi::List& key) {
  std::vector<Selector> selectors;
  for (const ffi::Any& item : key) selectors.push_back(to_selector(item));
  IndexItems items;
  for (const Selector& selector : selectors) {
    const auto* const item = std::get_if<IndexItem>(&selector);
    if (item == nullptr) return index(array, selectors);
    items.push_back(*item);
  }
  return index(array, items);
}

[[maybe_unused]] const bool registered = [] {
  register_operation("index(x, key)", index_by);
  register_operation("size(x, axis)", [](const Array& x, const std::optional<Dims>& axes) {
    return axes ? element_count(x.shape(), normalize_axes("size", *axes, x.ndim())) : x.size();
  });
  return true;
}();

}  // namespace
}  // namespace plait

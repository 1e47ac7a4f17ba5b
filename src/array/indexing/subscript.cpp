#include "array/indexing/subscript.h"

#include <algorithm>

#include "array/indexing/advanced_indexing.h"

namespace plait {
namespace {

/// Whether the index is one mask, and the value is the same for all that it selects.
bool is_masked_fill(const Array& array, std::span<const Selector> selectors, Operand source) {
  const Array* mask = selectors.size() == 1 ? std::get_if<Array>(selectors.data()) : nullptr;
  if (mask == nullptr || mask->dtype() != DType::boolean) return false;
  return !source.is_array() || source.array().ndim() <= std::max(0, array.ndim() - mask->ndim());
}

}  // namespace

void assign_selected(const Array& array, std::span<const Selector> selectors, Operand source) {
  if (is_masked_fill(array, selectors, source)) {
    assign_masked(array, std::get<Array>(selectors.front()), source);
  } else {
    assign_index(array, selectors, source);
  }
}

}  // namespace plait

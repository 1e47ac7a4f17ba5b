#include "array/functions/triangles.h"

#include <algorithm>

#include "array/elementwise.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

/// Keeps the elements for which `keeps(column, row + diagonal)`.
Array triangle(std::string_view name, const Op& keeps, const Array& array, int64_t diagonal) {
  if (array.ndim() == 0) throw TypeError(name, ": the array must have at least one axis");
  const int64_t rows = array.shape()[std::max(array.ndim() - 2, 0)];
  const int64_t columns = array.shape().back();
  const Number shift = std::clamp(diagonal, -rows, columns);
  const Array edge = reshape(apply<"add">({positions(rows), shift}), {rows, 1});
  return apply<"where">(
      {apply(keeps, {positions(columns), edge}), array, Number(0).to_array(array.dtype())});
}

}  // namespace

Array tril(const Array& array, int64_t diagonal) {
  return triangle("tril", op<"less_equal">(), array, diagonal);
}

Array triu(const Array& array, int64_t diagonal) {
  return triangle("triu", op<"greater_equal">(), array, diagonal);
}

}  // namespace plait

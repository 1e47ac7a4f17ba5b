#include "array/functions/joining.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "array/creation.h"
#include "array/evaluation/deferral.h"
#include "array/indexing/indexing.h"
#include "array/views.h"
#include "array/write.h"
#include "backend/cpu/direct.h"
#include "base/error.h"

namespace plait {
namespace {

using Pieces = std::span<const Array>;

std::vector<Array> map_pieces(Pieces pieces, const auto& function) {
  std::vector<Array> mapped;
  mapped.reserve(pieces.size());
  for (const Array& piece : pieces) mapped.push_back(function(piece));
  return mapped;
}

void check_some(std::string_view name, Pieces pieces) {
  if (pieces.empty()) throw ValueError("need at least one array to ", name);
}

Dims joined_shape(Pieces pieces, int axis) {
  Dims shape = pieces.front().shape();
  int64_t length = 0;
  for (const Array& piece : pieces) {
    if (piece.ndim() == shape.size()) shape[axis] = piece.shape()[axis];
    if (piece.shape() != shape) {
      throw ValueError("concatenate: the shapes must match except along axis ", axis,
                       ", but array 0 has shape ", pieces.front().shape(), " and array ",
                       &piece - pieces.data(), " has shape ", piece.shape());
    }
    if (__builtin_add_overflow(length, shape[axis], &length)) {
      throw ValueError("concatenate: the result is too long along axis ", axis);
    }
  }
  shape[axis] = length;
  return shape;
}

/// Starting from the highest type makes the promotion the same in any order.
DType common_type(Pieces pieces) {
  DType dtype = std::ranges::max_element(pieces, {}, &Array::dtype)->dtype();
  for (const Array& piece : pieces) {
    if (piece.dtype() != dtype) dtype = promote(dtype, piece.dtype());
  }
  return dtype;
}

DType joined_type(Pieces pieces, const JoinOptions& options) {
  if (options.out != nullptr && options.dtype) {
    throw TypeError("concatenate: give 'out' or 'dtype', not both");
  }
  const DType dtype =
      options.out != nullptr ? options.out->dtype() : options.dtype.value_or(common_type(pieces));
  for (const Array& piece : pieces) {
    if (piece.dtype() == dtype || can_cast(piece.dtype(), dtype, options.casting)) continue;
    throw TypeError("concatenate: cannot cast from ", piece.dtype(), " to ", dtype,
                    " with casting rule '", options.casting, "'");
  }
  return dtype;
}

/// Whether every piece that extends along both axes steps further along `a` than along `b`.
/// Nothing, if none does. Unlike a ufunc, a join counts strides of zero.
std::optional<bool> all_step_further(Pieces pieces, int64_t a, int64_t b) {
  std::optional<bool> verdict;
  for (const Array& piece : pieces) {
    if (piece.shape()[a] == 1 || piece.shape()[b] == 1) continue;
    if (std::abs(piece.strides()[a]) <= std::abs(piece.strides()[b])) return false;
    verdict = true;
  }
  return verdict;
}

/// The axes from slowest to fastest as the pieces agree on them, and C order where they don't.
Dims joined_order(Pieces pieces) {
  Dims order(pieces.front().ndim());
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < order.size(); ++i) {
    int place = i;
    for (int j = i - 1; j >= 0; --j) {
      const std::optional<bool> slower = all_step_further(pieces, order[i], order[j]);
      if (slower == false) break;
      if (slower) place = j;
    }
    std::rotate(order.begin() + place, order.begin() + i, order.begin() + i + 1);
  }
  return order;
}

/// Whether a piece can skip what `assign` checks. Nothing else has seen the result yet.
bool is_plain_copy(const Array& piece, const Array& result) {
  return piece.size() > 0 && piece.size() <= small_size && piece.dtype() == result.dtype() &&
         piece.is_at_hand() && result.is_at_hand() && result.storage().is_ready_to_write();
}

Array join(Pieces pieces, int axis, const Dims& shape, DType dtype) {
  check_allocation(shape, dtype);
  Layout slot = packed_layout(shape, itemsize(dtype), joined_order(pieces));
  Array result = uninitialized(slot, dtype);
  for (const Array& piece : pieces) {
    slot.shape[axis] = piece.shape()[axis];
    if (is_plain_copy(piece, result)) {
      cpu::copy_elements(dtype, result.data(), slot, piece.storage().node()->data(),
                         piece.layout());
    } else {
      assign(result.view(slot), piece);
    }
    slot.offset += slot.shape[axis] * slot.strides[axis];
  }
  return result;
}

Array with_leading_axes(const Array& array, int ndim) {
  Layout layout = array.layout();
  while (layout.ndim() < ndim) {
    layout.shape.insert(0, 1);
    layout.strides.insert(0, 0);
  }
  return array.view(std::move(layout));
}

Array item_along(const Array& array, int axis, IndexItem item) {
  IndexItems items(axis, IndexItem::slice());
  items.push_back(item);
  return index(array, items);
}

int64_t checked_length(std::string_view name, const Array& array, int64_t count, int64_t axis) {
  const int64_t length = array.shape()[normalize_axis(name, axis, array.ndim())];
  if (count <= 0) throw ValueError(name, ": the number of sections must be positive, not ", count);
  return length;
}

}  // namespace

Array concatenate(Pieces pieces, std::optional<int64_t> axis, const JoinOptions& options) {
  check_some("concatenate", pieces);
  if (!axis) {
    const auto flat = [](const Array& piece) { return reshape(piece, {piece.size()}); };
    return concatenate(map_pieces(pieces, flat), 0, options);
  }
  if (pieces.front().ndim() == 0) throw ValueError("0-d arrays cannot be concatenated");
  const int along = normalize_axis("concatenate", *axis, pieces.front().ndim());
  const Dims shape = joined_shape(pieces, along);
  if (options.out != nullptr && options.out->shape() != shape) {
    throw ValueError("concatenate: 'out' has shape ", options.out->shape(),
                     ", but the result has shape ", shape);
  }
  Array result = join(pieces, along, shape, joined_type(pieces, options));
  if (options.out == nullptr) return result;
  assign(*options.out, result);
  return *options.out;
}

Array stack(Pieces pieces, int64_t axis, const JoinOptions& options) {
  check_some("stack", pieces);
  const Dims& shape = pieces.front().shape();
  for (const Array& piece : pieces) {
    if (piece.shape() == shape) continue;
    throw ValueError("stack: all arrays must have the same shape, found ", shape, " and ",
                     piece.shape());
  }
  const int along = normalize_axis("stack", axis, shape.size() + 1);
  const auto with_axis = [along](const Array& piece) {
    Layout layout = piece.layout();
    layout.shape.insert(along, 1);
    layout.strides.insert(along, 0);
    return piece.view(std::move(layout));
  };
  return concatenate(map_pieces(pieces, with_axis), along, options);
}

Array hstack(Pieces pieces, const JoinOptions& options) {
  check_some("concatenate", pieces);
  const auto vector = [](const Array& piece) { return with_leading_axes(piece, 1); };
  return concatenate(map_pieces(pieces, vector), pieces.front().ndim() > 1 ? 1 : 0, options);
}

Array vstack(Pieces pieces, const JoinOptions& options) {
  const auto matrix = [](const Array& piece) { return with_leading_axes(piece, 2); };
  return concatenate(map_pieces(pieces, matrix), 0, options);
}

std::vector<Array> split_at(const Array& array, std::span<const int64_t> cuts, int64_t axis) {
  const int along = normalize_axis("split", axis, array.ndim());
  std::vector<Array> slices;
  int64_t start = 0;
  for (const int64_t stop : cuts) {
    slices.push_back(item_along(array, along, IndexItem::slice(std::exchange(start, stop), stop)));
  }
  slices.push_back(item_along(array, along, IndexItem::slice(start)));
  return slices;
}

std::vector<Array> array_split(const Array& array, int64_t count, int64_t axis) {
  const int64_t length = checked_length("array_split", array, count, axis);
  check_allocation({count}, DType::int64);
  std::vector<int64_t> cuts(count - 1);
  for (int64_t i = 1; i < count; ++i) {
    cuts[i - 1] = i * (length / count) + std::min(i, length % count);
  }
  return split_at(array, cuts, axis);
}

std::vector<Array> split(const Array& array, int64_t count, int64_t axis) {
  if (count == 0) throw ZeroDivisionError("split: cannot divide an array into 0 sections");
  const int64_t length = checked_length("split", array, count, axis);
  if (length % count != 0) {
    throw ValueError("split: a length of ", length, " has no equal division into ", count);
  }
  return array_split(array, count, axis);
}

std::vector<Array> unstack(const Array& array, int64_t axis) {
  if (array.ndim() == 0) throw ValueError("unstack: the array must have at least one axis");
  const int along = normalize_axis("unstack", axis, array.ndim());
  std::vector<Array> items;
  for (int64_t position = 0; position < array.shape()[along]; ++position) {
    items.push_back(item_along(array, along, IndexItem::integer(position)));
  }
  return items;
}

}  // namespace plait

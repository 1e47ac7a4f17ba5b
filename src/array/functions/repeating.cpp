#include "array/functions/repeating.h"

#include <algorithm>
#include <span>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/selection.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

/// Runs up to this long are written with no branch on their length, which is hard to predict.
constexpr int64_t short_run = 8;

int64_t checked_count(int64_t count) {
  if (count < 0) throw ValueError("repeat: a count can't be negative, found ", count);
  return count;
}

[[noreturn]] void refuse_length() { throw ValueError("repeat: the result is too long"); }

/// A copy of a broadcast, which fuses with what reads it.
Array repeat_evenly(const Array& array, int64_t count, int axis) {
  Dims shape = array.shape();
  if (__builtin_mul_overflow(shape[axis], checked_count(count), &shape[axis])) refuse_length();
  check_allocation(shape, array.dtype());
  if (shape.contains(0)) return empty(shape, array.dtype());

  Layout spread{{}, {}, array.layout().offset};
  for (int other = 0; other < array.ndim(); ++other) {
    if (array.shape()[other] > 1) spread.add_axis(array.shape()[other], array.strides()[other]);
    if (other == axis) spread.add_axis(count, 0);
  }
  return reshape(copy(array.view(std::move(spread)), Order::c), shape);
}

/// Each position as many times as its count says, followed by `short_run` unspecified numbers.
Array repeated_positions(std::span<const int64_t> counts, int64_t total) {
  const OnDevice host(nullptr);
  Array positions = empty({total + short_run}, DType::int64);
  auto* next = reinterpret_cast<int64_t*>(positions.data());
  for (int64_t position = 0; position < std::ssize(counts); ++position) {
    const int64_t count = counts[position];
    std::fill_n(next, short_run, position);
    if (count > short_run) std::fill_n(next, count, position);
    next += count;
  }
  return positions;
}

Array repeat_unevenly(const Array& array, std::span<const int64_t> counts, int axis) {
  Dims shape = array.shape();
  int64_t& total = shape[axis] = 0;
  for (const int64_t count : counts) {
    if (__builtin_add_overflow(total, checked_count(count), &total)) refuse_length();
  }
  check_allocation(shape, array.dtype());
  if (shape.contains(0)) return empty(shape, array.dtype());

  check_allocation({total}, DType::int64);
  Layout spread{shape, Dims(shape.size())};
  spread.strides[axis] = itemsize(DType::int64);
  return gather(array, repeated_positions(counts, total).view(std::move(spread)), axis);
}

}  // namespace

Array repeat(const Array& array, const Array& counts, std::optional<int64_t> axis) {
  if (!can_cast(counts.dtype(), DType::int64)) {
    throw TypeError("repeat: cannot safely cast the counts from ", counts.dtype(), " to int64");
  }
  const Array source = axis && array.ndim() > 0 ? array : reshape(array, {array.size()});
  const int along = normalize_axis("repeat", axis.value_or(0), source.ndim());
  const int64_t extent = source.shape()[along];
  if (counts.ndim() > 1 || (counts.size() != 1 && counts.size() != extent)) {
    throw ValueError("repeat: counts of shape ", counts.shape(),
                     " could not be broadcast to an axis of length ", extent);
  }
  // Nothing else can write to this copy while it is read.
  const Array own = concrete(astype(counts, DType::int64, Order::c), "repeat", Reading::decision);
  const std::span numbers(reinterpret_cast<const int64_t*>(own.data()), own.size());
  return numbers.size() == 1 ? repeat_evenly(source, numbers.front(), along)
                             : repeat_unevenly(source, numbers, along);
}

}  // namespace plait

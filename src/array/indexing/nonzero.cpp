#include "array/indexing/nonzero.h"

#include <algorithm>
#include <optional>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/evaluation/launch.h"
#include "array/functions/formulas.h"
#include "array/functions/scan.h"
#include "array/indexing/selection.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "base/error.h"

namespace plait {
namespace {

/// A private mask in C order. It is computed, and as a value it can't change.
Value packed_mask(const Array& array, std::string_view call) {
  const bool is_ready = array.dtype() == DType::boolean && !array.storage().is_shared() &&
                        !array.storage().is_being_written() && is_c_contiguous(array.layout(), 1);
  const Array mask =
      concrete(is_ready ? array : astype(array, DType::boolean, Order::c), call, Reading::decision);
  while (!mask.is_computed()) mask.data();
  return mask.value();
}

double microseconds_for(int64_t size) {
  constexpr double elements_per_microsecond = 2000;
  return static_cast<double>(size) / elements_per_microsecond;
}

cpu::TrueElements count_true(const Value& mask) {
  const std::span<const std::byte> bytes(mask.data(), mask.layout.size());
  std::optional<cpu::TrueElements> found;
  run_detached(microseconds_for(std::ssize(bytes)), [&] { found.emplace(bytes); });
  return *std::move(found);
}

/// Each true element's position goes to the place that counts those before it, and the others go to
/// spare places beyond. Only the count comes to the host.
Array list_on_device(const Array& array, std::string_view call) {
  const OnDevice there(array.device());
  const Array mask = ravel(astype(untraced(array, call, Reading::decision), DType::boolean));
  const int64_t size = mask.size();
  if (size == 0) return empty({0}, DType::int64);
  const Array counts = cumsum(astype(mask, DType::int64), 0);
  const Array last = to_device(slice(counts, 0, size - 1, size), nullptr);
  const int64_t count = *reinterpret_cast<const int64_t*>(last.data());
  const Array all = positions(size);
  const Array places =
      apply<"where">({mask, apply<"subtract">({counts, Number(1)}),
                      apply<"add">({apply<"subtract">({all, counts}), Number(count)})});
  return copy(slice(scatter(empty({size}, DType::int64), places, all, 0), 0, 0, count));
}

}  // namespace

CountedMask::CountedMask(const Array& array, std::string_view call)
    : mask_(packed_mask(array, call)), elements_(count_true(mask_)) {}

Array flatnonzero(const Array& array, std::string_view call) {
  if (array.device() != nullptr) return list_on_device(array, call);
  const CountedMask mask(array, call);
  Array result =
      Array::allocated(c_layout({mask.elements().count()}, sizeof(int64_t)), DType::int64);
  auto* const positions = reinterpret_cast<int64_t*>(result.data());
  run_detached(microseconds_for(array.size()), [&] { mask.elements().list(positions); });
  return result;
}

std::vector<Array> nonzero(const Array& array, std::string_view call) {
  if (array.ndim() == 0) {
    throw ValueError(call, ": a 0-d array has no positions; use atleast_1d on it first");
  }
  std::vector<Array> positions;
  Array rest = flatnonzero(array, call);
  for (int axis = array.ndim() - 1; axis > 0; --axis) {
    const Number extent = array.shape()[axis];
    const Array quotient = apply<"floor_divide">({rest, extent});
    positions.push_back(apply<"subtract">({rest, apply<"multiply">({quotient, extent})}));
    rest = quotient;
  }
  positions.push_back(std::move(rest));
  std::ranges::reverse(positions);
  return positions;
}

}  // namespace plait

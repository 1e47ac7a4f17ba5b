#include "array/indexing/masking.h"

#include <array>

#include "array/evaluation/evaluate.h"
#include "array/evaluation/launch.h"
#include "array/evaluation/profile.h"
#include "array/indexing/nonzero.h"
#include "array/indexing/selection.h"
#include "array/sharing.h"
#include "array/tracing/tracing.h"

namespace plait {
namespace {

bool is_plain(const Array& array) {
  return !array.is_traced() && array.device() == nullptr &&
         is_c_contiguous(array.layout(), itemsize(array.dtype()));
}

const Array* whole_mask(const Array& array, std::span<const Selector> selectors) {
  const Array* mask = selectors.size() == 1 ? std::get_if<Array>(selectors.data()) : nullptr;
  const bool applies = mask != nullptr && mask->dtype() == DType::boolean && mask->ndim() > 0 &&
                       mask->shape() == array.shape() && mask->size() > 0 && !mask->is_traced() &&
                       is_plain(array) && !is_transforming();
  return applies ? mask : nullptr;
}

/// Runs `work`, which moves the elements of `array` that `mask` selects.
void move_selected(const char* name, const Array& array, const CountedMask& mask,
                   FunctionRef<void()> work) {
  constexpr double bytes_per_microsecond = 10'000;
  const int64_t bytes = mask.elements().count() * itemsize(array.dtype());
  const double start = Profile::is_active() ? Profile::now() : 0;
  run_detached(static_cast<double>(array.size() + bytes) / bytes_per_microsecond, work);
  if (start == 0) return;
  Profile::record({.name = name,
                   .shape = {mask.elements().count()},
                   .bytes_read = array.size() + bytes,
                   .bytes_written = bytes,
                   .start = start});
}

}  // namespace

std::optional<Array> read_by_mask(const Array& array, std::span<const Selector> selectors) {
  const Array* const given = whole_mask(array, selectors);
  if (given == nullptr) return std::nullopt;
  if (!array.is_computed()) evaluate(std::array{*given, array});  // They may share a loop.
  const CountedMask mask(*given, mask_call);
  const DType dtype = array.dtype();
  Array result = Array::allocated(c_layout({mask.elements().count()}, itemsize(dtype)), dtype);
  std::byte* const selected = result.data();
  const std::byte* const all = array.data();
  const Value held = array.value();  // It tells other threads that the array is being read.
  move_selected("gather", array, mask, [&] { mask.elements().take(dtype, selected, all); });
  return result;
}

bool write_by_mask(const Array& array, std::span<const Selector> selectors, Operand source) {
  const Array* const given = whole_mask(array, selectors);
  if (given == nullptr || !array.is_writable() || !source.is_array()) return false;
  const Array& values = source.array();
  if (values.dtype() != array.dtype() || values.ndim() != 1 || values.size() < 2 ||
      !is_plain(values) || may_share_memory(values, array)) {
    return false;
  }
  const CountedMask mask(*given, mask_call);
  if (mask.elements().count() != values.size()) return false;
  prepare_to_write(array, {&values, 1});

  const Value held = values.value();
  std::byte* const all = array.data();
  const WriteInFlight in_flight(array.storage());
  move_selected("scatter", array, mask,
                [&] { mask.elements().place(held.dtype, all, held.data()); });
  return true;
}

}  // namespace plait

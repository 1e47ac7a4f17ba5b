#include "backend/cpu/sorting/sorting.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include "backend/cpu/direct.h"
#include "backend/cpu/lines.h"
#include "backend/cpu/sorting/quicksort.h"

namespace plait::cpu {
namespace {

/// Flipping puts floats in order, but for the negative NaNs, which come first. The bias wraps those
/// round to the end.
template <class Key>
Coding<Key> coding_of(DType dtype) {
  using Float = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
  constexpr Key negative_nans = (Key{1} << (std::numeric_limits<Float>::digits - 1)) - 1;
  if (is_floating(dtype)) return {std::numeric_limits<Key>::max(), -negative_nans};
  return {0, kind_of(dtype) == Kind::unsigned_integer ? std::numeric_limits<Key>::min() : 0};
}

/// The keys have put -0.0 before 0.0. Those are equal, and so get back the order that they had.
template <class Key>
void restore_zeros(std::span<Key> sorted, Cursor original, Coding<Key> coding) {
  const Key negative_zero = coding.bias - 1;
  auto zero = std::ranges::lower_bound(sorted, negative_zero);
  const auto end = std::upper_bound(zero, sorted.end(), coding.bias);
  for (int64_t i = 0; zero != end && i < std::ssize(sorted); ++i) {
    const auto bits = load_element<Key>(original.at(i));
    *zero = bits < 0 ? negative_zero : coding.bias;
    zero += (bits & coding.flip) == 0 ? 1 : 0;
  }
}

/// The keys are made in the result's memory, put in order there, and turned back into numbers.
template <class Key>
void sort_as(Elements result, Elements array, Ranks ranks) {
  const bool is_packed = is_c_contiguous(array.layout, sizeof(Key));
  if (!is_packed) copy_elements(result.dtype, result.base, result.layout, array.base, array.layout);
  const Elements packed = is_packed ? array : result;
  const Coding<Key> coding = coding_of<Key>(result.dtype);
  const int64_t length = result.layout.shape.back();

  for_each_run_of_lines(result.layout.shape, [&](int64_t first, int64_t lines, int workers) {
    const Quicksort<Key> quicksort(workers);
    Key* const keys = reinterpret_cast<Key*>(line_of(result, first).place);
    const std::byte* const numbers = line_of(packed, first).place;
    std::atomic<bool> has_negative_zero = false;
    for_each_piece(lines * length, workers, [&](int64_t start, int64_t count) {
      if (quicksort.steps().encode(keys + start, numbers + start * sizeof(Key), count, coding)) {
        has_negative_zero = is_floating(result.dtype);
      }
    });
    for (int64_t index = 0; index < lines; ++index) {
      const std::span<Key> line(keys + index * length, length);
      ranks ? quicksort.select(line, *ranks) : quicksort.sort(line);
      if (!ranks && has_negative_zero) restore_zeros(line, line_of(array, first + index), coding);
    }
    if (coding.bias == 0) return;
    for_each_piece(lines * length, workers, [&](int64_t start, int64_t count) {
      quicksort.steps().decode(keys + start, count, coding);
    });
  });
}

constexpr int byte_values = 256;
using ByteCounts = std::array<std::atomic<int64_t>, byte_values>;

void count_bytes(Cursor line, int64_t length, int workers, ByteCounts& totals) {
  for_each_piece(length, workers, [&](int64_t start, int64_t count) {
    std::array<int32_t, byte_values> counts{};
    for (int64_t i = start; i < start + count; ++i) ++counts[load_element<uint8_t>(line.at(i))];
    for (int byte = 0; byte < byte_values; ++byte) {
      if (counts[byte] > 0) totals[byte] += counts[byte];
    }
  });
}

/// Counts each value, and then writes a run of it.
void sort_bytes(Elements result, Elements array) {
  const int64_t length = result.layout.shape.back();
  const int lowest = result.dtype == DType::int8 ? byte_values / 2 : 0;
  for_each_run_of_lines(result.layout.shape, [&](int64_t first, int64_t lines, int workers) {
    for (int64_t index = first; index < first + lines; ++index) {
      ByteCounts totals{};
      count_bytes(line_of(array, index), length, workers, totals);
      std::byte* place = line_of(result, index).place;
      for (int rank = 0; rank < byte_values; ++rank) {
        const int byte = rank ^ lowest;
        const int value = result.dtype == DType::boolean ? std::min(byte, 1) : byte;
        place = std::fill_n(place, totals[byte].load(), static_cast<std::byte>(value));
      }
    }
  });
}

}  // namespace

void sort(Elements result, Elements array, Ranks ranks) {
  if (itemsize(result.dtype) == 1) return sort_bytes(result, array);
  itemsize(result.dtype) == sizeof(int32_t) ? sort_as<int32_t>(result, array, ranks)
                                            : sort_as<int64_t>(result, array, ranks);
}

}  // namespace plait::cpu

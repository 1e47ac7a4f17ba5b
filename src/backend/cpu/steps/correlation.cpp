#include "backend/cpu/steps/correlation.h"

#include <algorithm>
#include <array>

#include "backend/cpu/steps/memory.h"
#include "backend/cpu/steps/opaque_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

/// This many products are added in sequence, and then to a total, which limits rounding error.
constexpr int64_t run_length = 256;

/// Independent vectors of sums hide the latency of an addition.
constexpr int most_vectors = 8;

template <class T>
constexpr int64_t lanes = lane_count<Lanes<T>>;

template <class T>
Lanes<T> load_lanes(const T* place) {
  return load<Lanes<T>>(reinterpret_cast<const std::byte*>(place));
}

/// Adds up `steps` runs of vectors that start `stride` elements apart, each times its factor.
template <int vectors, class T, class Factor>
std::array<Lanes<T>, vectors> sum_of_runs(const T* run, int64_t stride, int64_t steps,
                                          Factor factor) {
  std::array<Lanes<T>, vectors> totals{};
  for (int64_t first = 0; first < steps; first += run_length) {
    std::array<Lanes<T>, vectors> sums{};
    for (int64_t step = first; step < std::min(steps, first + run_length); ++step) {
      const T* place = run + step * stride;
      asm("" : "+r"(place));  // Or GCC keeps what successive runs share, and spills the sums.
#pragma GCC unroll 8
      for (int i = 0; i < vectors; ++i) {
        sums[i] += load_lanes(place + i * lanes<T>) * factor(step, i);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) totals[i] += sums[i];
  }
  return totals;
}

/// Adds the products of as many whole runs of vectors as there are, and moves past them.
template <int vectors, class T>
void add_products(T& total, const T*& a, const T*& b, int64_t& count) {
  constexpr int64_t width = vectors * lanes<T>;
  const int64_t steps = count / width;
  if (steps == 0) return;
  const auto other = [b](int64_t step, int i) {
    return load_lanes(b + step * width + i * lanes<T>);
  };
  Lanes<T> sum{};
  for (const Lanes<T> part : sum_of_runs<vectors>(a, width, steps, other)) sum += part;
  for (int lane = 0; lane < lanes<T>; ++lane) total += sum[lane];
  a += steps * width;
  b += steps * width;
  count -= steps * width;
}

/// The part of one lag's sum that a range of taps gives.
template <class T>
T sum_at(Slide<T> slide, int64_t lag, int64_t first, int64_t stop) {
  first = std::max(first, -lag);
  int64_t count = std::min(stop, std::ssize(slide.signal) - lag) - first;
  T total{};
  if (count <= 0) return total;
  const T* elements = &slide.signal[lag + first];
  const T* taps = &slide.kernel[first];
  add_products<most_vectors>(total, elements, taps, count);
  add_products<1>(total, elements, taps, count);
  for (int64_t i = 0; i < count; ++i) total += elements[i] * taps[i];
  return total;
}

/// Successive lags share each tap, as long as it lies on the signal for all of them.
template <class T>
void write_block(T* sums, Slide<T> slide, int64_t lag) {
  constexpr int64_t width = most_vectors * lanes<T>;
  const int64_t taps = std::ssize(slide.kernel);
  const int64_t first = std::clamp<int64_t>(-lag, 0, taps);
  const int64_t stop = std::clamp(std::ssize(slide.signal) - lag - width + 1, first, taps);
  const T* const under = stop > first ? &slide.signal[lag + first] : nullptr;
  const auto tap = [&](int64_t step, int /*vector*/) { return slide.kernel[first + step]; };
  const auto shared = sum_of_runs<most_vectors>(under, 1, stop - first, tap);
#pragma GCC unroll 8
  for (int i = 0; i < most_vectors; ++i) {
    store(reinterpret_cast<std::byte*>(sums + i * lanes<T>), shared[i]);
  }
  if (stop - first == taps) return;
  for (int64_t i = 0; i < width; ++i) {
    sums[i] += sum_at(slide, lag + i, 0, first) + sum_at(slide, lag + i, stop, taps);
  }
}

template <class T>
void write_sums(std::span<T> sums, Slide<T> slide, int64_t first_lag) {
  constexpr int64_t width = most_vectors * lanes<T>;
  static_assert(correlation_block % width == 0);
  int64_t i = 0;
  for (; i + width <= std::ssize(sums); i += width) {
    write_block(&sums[i], slide, first_lag + i);
  }
  for (; i < std::ssize(sums); ++i) {
    sums[i] = sum_at(slide, first_lag + i, 0, std::ssize(slide.kernel));
  }
}

}  // namespace

const CorrelationTable& correlation_table() {
  static constexpr CorrelationTable table{write_sums<float>, write_sums<double>,
                                          write_sums<uint64_t>};
  return table;
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

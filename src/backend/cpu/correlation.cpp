#include "backend/cpu/correlation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "backend/cpu/lines.h"
#include "base/error.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// This many products are added in sequence, and then to a total, which limits rounding error.
constexpr int64_t run_length = 256;

/// Enough work to repay handing it to another thread.
constexpr int64_t products_per_task = int64_t{1} << 18;

/// Independent vectors of sums hide the latency of an addition.
constexpr int vectors = 8;
constexpr int vector_bytes = 16;

template <class T>
constexpr int64_t lanes = vectors * vector_bytes / sizeof(T);

template <class T>
struct VectorOf {
  using Type [[gnu::vector_size(vector_bytes)]] = T;
};

template <class T>
using Vector = typename VectorOf<T>::Type;

template <class T>
Vector<T> load_vector(const T* place) {
  return load_element<Vector<T>>(reinterpret_cast<const std::byte*>(place));
}

/// For each of `lanes` neighbours, the sum of `a[step * stride + lane]` times `factor(step, lane)`.
/// The lanes are taken a vector at a time.
template <class T, class Factor>
std::array<T, lanes<T>> sum_by_lanes(const T* a, int64_t stride, int64_t steps, Factor factor) {
  constexpr int64_t width = lanes<T> / vectors;
  std::array<Vector<T>, vectors> totals{};
  for (int64_t first = 0; first < steps; first += run_length) {
    std::array<Vector<T>, vectors> sums{};
    for (int64_t step = first; step < std::min(steps, first + run_length); ++step) {
#pragma GCC unroll 8
      for (int i = 0; i < vectors; ++i) {
        sums[i] += load_vector(a + step * stride + i * width) * factor(step, i * width);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) totals[i] += sums[i];
  }
  return std::bit_cast<std::array<T, lanes<T>>>(totals);
}

/// A line's elements side by side, copied only if they aren't so already.
template <class T>
std::span<const T> packed(Cursor line, int64_t length, std::vector<T>& room) {
  if (line.stride == sizeof(T))
    return {reinterpret_cast<const T*>(line.place), static_cast<size_t>(length)};
  room.resize(length);
  for (int64_t i = 0; i < length; ++i) room[i] = load_element<T>(line.at(i));
  return room;
}

/// A kernel that slides along a signal. At lag `n`, tap `j` lies on element `n + j`, if there is
/// one.
template <class T>
struct Slide {
  std::span<const T> signal;
  std::span<const T> kernel;

  void write(T* result, int64_t lag, int64_t count) const {
    for (; count >= lanes<T>; count -= lanes<T>, lag += lanes<T>, result += lanes<T>) {
      write_block(result, lag);
    }
    for (int64_t i = 0; i < count; ++i) result[i] = dot(lag + i, 0, std::ssize(kernel));
  }

  /// Successive lags share each tap, as long as it lies on the signal for all of them.
  void write_block(T* result, int64_t lag) const {
    const int64_t taps = std::ssize(kernel);
    const int64_t first = std::clamp<int64_t>(-lag, 0, taps);
    const int64_t stop = std::clamp(std::ssize(signal) - lag - lanes<T> + 1, first, taps);
    const auto tap = [&](int64_t step, int64_t /*lane*/) { return kernel[first + step]; };
    const T* const under = stop > first ? &signal[lag + first] : nullptr;
    std::ranges::copy(sum_by_lanes(under, 1, stop - first, tap), result);
    if (stop - first == taps) return;
    for (int64_t i = 0; i < lanes<T>; ++i) {
      result[i] += dot(lag + i, 0, first) + dot(lag + i, stop, taps);
    }
  }

  /// The part of one lag's sum that a range of taps gives.
  T dot(int64_t lag, int64_t first, int64_t stop) const {
    first = std::max(first, -lag);
    stop = std::min(stop, std::ssize(signal) - lag);
    T total{};
    if (const int64_t steps = (stop - first) / lanes<T>; steps > 0) {
      const auto taps = [&](int64_t step, int64_t lane) {
        return load_vector(&kernel[first + step * lanes<T> + lane]);
      };
      for (const T sum : sum_by_lanes(&signal[lag + first], lanes<T>, steps, taps)) total += sum;
      first += steps * lanes<T>;
    }
    for (; first < stop; ++first) total += signal[lag + first] * kernel[first];
    return total;
  }
};

template <class T>
void correlate_as(Elements result, Elements signals, Elements kernels, Elements lags) {
  const int64_t count = result.layout.shape.back();
  const int64_t length = signals.layout.shape.back();
  const int64_t taps = kernels.layout.shape.back();
  // Tasks are whole blocks, so that the threads don't change how a sum is taken.
  const int64_t task_length = (products_per_task / lanes<T> / taps + 1) * lanes<T>;
  std::vector<T> signal_room;
  std::vector<T> kernel_room;
  for (int64_t line = 0; line < result.layout.size() / count; ++line) {
    const Slide<T> slide{packed(line_of(signals, line), length, signal_room),
                         packed(line_of(kernels, line), taps, kernel_room)};
    const auto lag = load_element<int64_t>(line_of(lags, line).place);
    auto* const sums = reinterpret_cast<T*>(line_of(result, line).place);
    for_each_task((count + task_length - 1) / task_length, num_threads(), [&](int64_t task) {
      const int64_t first = task * task_length;
      slide.write(sums + first, lag + first, std::min(task_length, count - first));
    });
  }
}

}  // namespace

void correlate(Elements result, Elements signals, Elements kernels, Elements lags) {
  switch (result.dtype) {
    case DType::float32: return correlate_as<float>(result, signals, kernels, lags);
    case DType::float64: return correlate_as<double>(result, signals, kernels, lags);
    default:
      PLAIT_INVARIANT(result.dtype == DType::uint64);
      return correlate_as<uint64_t>(result, signals, kernels, lags);
  }
}

}  // namespace plait::cpu

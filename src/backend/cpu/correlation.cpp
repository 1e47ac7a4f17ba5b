#include "backend/cpu/correlation.h"

#include <algorithm>
#include <span>
#include <vector>

#include "backend/cpu/lines.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "base/error.h"
#include "base/rounding.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// Enough work to repay handing it to another thread.
constexpr int64_t products_per_task = int64_t{1} << 18;

/// A line's elements side by side, copied only if they aren't so already.
template <class T>
std::span<const T> packed(Cursor line, int64_t length, std::vector<T>& room) {
  if (line.stride == sizeof(T))
    return {reinterpret_cast<const T*>(line.place), static_cast<size_t>(length)};
  room.resize(length);
  for (int64_t i = 0; i < length; ++i) room[i] = load_element<T>(line.at(i));
  return room;
}

template <class T>
void correlate_as(Elements result, Elements signals, Elements kernels, Elements lags) {
  const int64_t count = result.layout.shape.back();
  const int64_t length = signals.layout.shape.back();
  const int64_t taps = kernels.layout.shape.back();
  // Tasks are whole blocks, so that the threads don't change how a sum is taken.
  const int64_t task_length =
      (products_per_task / correlation_block / taps + 1) * correlation_block;
  const auto write_sums = std::get<CorrelationStep<T>>(opaque_steps().correlation);
  std::vector<T> signal_room;
  std::vector<T> kernel_room;
  for (int64_t line = 0; line < result.layout.size() / count; ++line) {
    const Slide<T> slide{packed(line_of(signals, line), length, signal_room),
                         packed(line_of(kernels, line), taps, kernel_room)};
    const auto lag = load_element<int64_t>(line_of(lags, line).place);
    auto* const sums = reinterpret_cast<T*>(line_of(result, line).place);
    for_each_task(divide_up(count, task_length), num_threads(), [&](int64_t task) {
      const int64_t first = task * task_length;
      write_sums({sums + first, sums + std::min(first + task_length, count)}, slide, lag + first);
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

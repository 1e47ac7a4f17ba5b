/// The sums of a correlation, for each instruction set.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>

namespace plait::cpu {

/// A kernel that slides along a signal. At lag `n`, tap `j` lies on element `n + j`, if there is
/// one.
template <class T>
struct Slide {
  std::span<const T> signal;
  std::span<const T> kernel;
};

/// A run of lags may be cut at any multiple of this without changing a bit.
inline constexpr int64_t correlation_block = 128;

/// Writes the sums of products at successive lags.
template <class T>
using CorrelationStep = void (*)(std::span<T> sums, Slide<T> slide, int64_t first_lag);

using CorrelationTable =
    std::tuple<CorrelationStep<float>, CorrelationStep<double>, CorrelationStep<uint64_t>>;

}  // namespace plait::cpu

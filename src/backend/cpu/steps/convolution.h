/// The sums of products of windows with filters, for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

namespace plait::cpu {

/// Some windows, some of the taps within each, and a block of filters.
template <class T>
struct WindowBlock {
  std::span<const std::byte* const> windows;
  std::span<const int64_t> taps;  ///< In bytes from the start of a window.
  int64_t filters;
  const T* weights;  ///< For each tap, one for each filter, and zeros to fill the last vector.

  // A row for each window: the sums so far, and where the new ones go. Those may be the same.
  const T* initial;
  int64_t initial_stride;
  T* sums;
  int64_t stride;
};

template <class T>
struct ConvolutionStep {
  void (*add_products)(const WindowBlock<T>& block);
  int64_t lanes;
  int64_t most_filters;
};

/// A step works on this many windows at once, and wastes time on a block that has no multiple.
inline constexpr int window_tile = 6;

using ConvolutionTable = std::tuple<ConvolutionStep<float>, ConvolutionStep<double>>;

}  // namespace plait::cpu

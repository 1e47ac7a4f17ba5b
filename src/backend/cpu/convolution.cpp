#include "backend/cpu/convolution.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "backend/cpu/lines.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "base/padding.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

constexpr int64_t windows_per_task = int64_t{16} * window_tile;

/// The weights for this many taps stay in L2 while a task's windows pass, and their products are
/// summed before they join the total, which limits rounding error.
constexpr size_t taps_per_pass = 576;

/// Goes through some adjacent axes of a layout in C order.
class Walk {
 public:
  Walk(const Layout& layout, int first_axis, int end_axis, int64_t start)
      : layout_(layout), first_axis_(first_axis), index_(end_axis, 0) {
    for (int axis = end_axis - 1; axis >= first_axis && start > 0; --axis) {
      index_[axis] = start % layout.shape[axis];
      start /= layout.shape[axis];
      offset_ += index_[axis] * layout.strides[axis];
    }
  }

  /// In bytes from the first element.
  int64_t next() {
    const int64_t current = offset_;
    for (int axis = index_.size() - 1; axis >= first_axis_; --axis) {
      offset_ += layout_.strides[axis];
      if (++index_[axis] < layout_.shape[axis]) break;
      offset_ -= std::exchange(index_[axis], 0) * layout_.strides[axis];
    }
    return current;
  }

 private:
  const Layout& layout_;
  int first_axis_;
  Dims index_;
  int64_t offset_ = 0;
};

int64_t count_in_three_axes(const Layout& layout, int first) {
  return layout.shape[first] * layout.shape[first + 1] * layout.shape[first + 2];
}

std::vector<int64_t> offsets_in_three_axes(const Layout& layout, int first) {
  std::vector<int64_t> offsets(count_in_three_axes(layout, first));
  Walk walk(layout, first, first + 3, 0);
  for (int64_t& offset : offsets) offset = walk.next();
  return offsets;
}

template <class T>
class Convolution {
 public:
  Convolution(Elements result, Elements windows, Elements filters, Elements biases)
      : result_(result),
        windows_(windows),
        filters_(filters),
        biases_(biases),
        taps_(offsets_in_three_axes(windows.layout, batch_axes_ + 3)),
        filter_taps_(offsets_in_three_axes(filters.layout, batch_axes_)),
        room_(round_up(filter_count_, step_.lanes) * taps_.size() + cache_line / sizeof(T)),
        bias_(filter_count_) {
    void* start = room_.data();
    size_t bytes = room_.size() * sizeof(T);
    weights_ = static_cast<T*>(std::align(cache_line, 0, start, bytes));
  }

  void run() {
    const int64_t blocks = divide_up(filter_count_, step_.most_filters);
    const int64_t runs = divide_up(window_count_, windows_per_task);
    for (; batch_ < result_.layout.size() / (window_count_ * filter_count_); ++batch_) {
      for_each_task(blocks, num_threads(),
                    [&](int64_t block) { pack(block * step_.most_filters); });
      for_each_task(runs * blocks, num_threads(), [&](int64_t task) {
        multiply(task / blocks * windows_per_task, task % blocks * step_.most_filters);
      });
    }
  }

 private:
  std::byte* start_of(Elements elements) const {
    const int64_t offset = Walk(elements.layout, 0, batch_axes_, batch_).next();
    return elements.base + elements.layout.offset + offset;
  }

  int64_t filters_from(int64_t first) const {
    return std::min(step_.most_filters, filter_count_ - first);
  }

  void pack(int64_t first) {
    const Cursor biases{start_of(biases_), biases_.layout.strides.back()};
    const int64_t count = filters_from(first);
    for (int64_t i = first; i < first + count; ++i) bias_[i] = load_element<T>(biases.at(i));

    const Cursor filters{start_of(filters_), filters_.layout.strides.back()};
    T* row = weights_ + first * taps_.size();
    for (const int64_t tap : filter_taps_) {
      for (int64_t i = 0; i < count; ++i) row[i] = load_element<T>(filters.at(first + i) + tap);
      row += round_up(count, step_.lanes);
    }
  }

  void multiply(int64_t first_window, int64_t first_filter) const {
    std::array<const std::byte*, windows_per_task> room;
    const std::span starts(room.data(), std::min(windows_per_task, window_count_ - first_window));
    const std::byte* const origin = start_of(windows_);
    Walk walk(windows_.layout, batch_axes_, batch_axes_ + 3, first_window);
    for (const std::byte*& start : starts) start = origin + walk.next();

    T* const sums = reinterpret_cast<T*>(start_of(result_)) + first_window * filter_count_;
    WindowBlock<T> block{.windows = starts,
                         .taps = {},
                         .filters = filters_from(first_filter),
                         .weights = weights_ + first_filter * taps_.size(),
                         .initial = &bias_[first_filter],
                         .initial_stride = 0,
                         .sums = sums + first_filter,
                         .stride = filter_count_};
    std::span<const int64_t> rest = taps_;
    do {
      block.taps = rest.first(std::min(rest.size(), taps_per_pass));
      step_.add_products(block);
      rest = rest.subspan(block.taps.size());
      block.weights += block.taps.size() * round_up(block.filters, step_.lanes);
      block.initial = block.sums;
      block.initial_stride = block.stride;
    } while (!rest.empty());
  }

  const Elements result_, windows_, filters_, biases_;
  const ConvolutionStep<T> step_ = std::get<ConvolutionStep<T>>(opaque_steps().convolution);
  const int batch_axes_ = biases_.layout.ndim() - 1;
  const int64_t window_count_ = count_in_three_axes(windows_.layout, batch_axes_);
  const int64_t filter_count_ = result_.layout.shape.back();
  const std::vector<int64_t> taps_, filter_taps_;
  std::vector<T> room_, bias_;
  T* weights_;  ///< In `room_`: the blocks of filters, one after another.
  int64_t batch_ = 0;
};

}  // namespace

void multiply_windows(Elements result, Elements windows, Elements filters, Elements biases) {
  if (result.dtype == DType::float32)
    return Convolution<float>(result, windows, filters, biases).run();
  Convolution<double>(result, windows, filters, biases).run();
}

}  // namespace plait::cpu

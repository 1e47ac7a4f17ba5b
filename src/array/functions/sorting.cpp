#include "array/functions/sorting.h"

#include <algorithm>
#include <array>
#include <vector>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing/selection.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "array/views.h"
#include "backend/cpu/lines.h"
#include "backend/cpu/sorting/sorting.h"
#include "base/error.h"

namespace plait {
namespace {

using Inputs = std::span<const cpu::Elements>;

constexpr double sorts_per_microsecond = 250;  // Of elements, in lines of any usual length.

/// Lines of single bytes are counted from this length, and are not widened to four times the size.
constexpr int64_t shortest_counted_line = 4096;

Array argsort_lines(const Array& lines);

/// Orders the lines along the last axis. A second input, if there is one, lists the ranks.
class Ordering final : public Routine {
 public:
  using Kernel = void (*)(cpu::Elements result, cpu::Elements array, cpu::Ranks ranks);

  Ordering(std::string_view name, int arity, Kernel kernel)
      : Routine(name, arity), kernel_(kernel) {}

  void run(cpu::Elements result, Inputs inputs, AxisMask /*axes*/) const override {
    if (arity == 1) return kernel_(result, inputs[0], std::nullopt);
    Dims ranks(inputs[1].layout.shape.back());
    const cpu::Cursor given = cpu::line_of(inputs[1], 0);
    for (int i = 0; i < ranks.size(); ++i) ranks[i] = cpu::load_element<int64_t>(given.at(i));
    kernel_(result, inputs[0], std::span<const int64_t>(ranks));
  }

  double microseconds(cpu::Elements result, Inputs /*inputs*/) const override {
    return static_cast<double>(result.layout.size()) / sorts_per_microsecond;
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    return gather(*tangents[0], sources(call), call.result.ndim() - 1);
  }

  Change cotangent(const Call& call, int /*input*/, const Array& cotangent) const override {
    return scatter_add(zeros(cotangent.shape(), cotangent.dtype()), sources(call), cotangent,
                       cotangent.ndim() - 1);
  }

 private:
  /// Where each element of the result came from: the place of the input's element of equal rank.
  Array sources(const Call& call) const {
    Array by_rank = argsort_lines(call.inputs[0]);
    if (arity == 1) return by_rank;
    return scatter(by_rank, argsort_lines(call.result), by_rank, by_rank.ndim() - 1);
  }

  Kernel kernel_;
};

const Ordering sort_routine("sort", 1, cpu::sort);
const Ordering argsort_routine("argsort", 1, cpu::argsort);
const Ordering partition_routine("partition", 2, cpu::sort);
const Ordering argpartition_routine("argpartition", 2, cpu::argsort);

/// The ranks of a partition, ascending and in range, or none for a whole sort.
using Ranks = std::optional<Dims>;

Array run(const Ordering& routine, const Array& lines, const Ranks& ranks, DType dtype) {
  Layout layout = c_layout(lines.shape(), itemsize(dtype));
  if (!ranks) return primitive(routine, {lines}, dtype, std::move(layout));
  const Array listed = Array::allocated(c_layout({ranks->size()}, sizeof(int64_t)), DType::int64);
  std::ranges::copy(*ranks, reinterpret_cast<int64_t*>(listed.data()));
  Dims shape = lines.shape();
  shape.back() = ranks->size();
  return primitive(routine, {lines, broadcast_to(listed, shape)}, dtype, std::move(layout));
}

/// Each key is sorted in its turn, in the order that the earlier ones left.
Array lexsort_lines(std::span<const Array> keys) {
  const int axis = keys[0].ndim() - 1;
  Array order = argsort_lines(keys[0]);
  for (const Array& key : keys.subspan(1)) {
    order = gather(order, argsort_lines(gather(key, order, axis)), axis);
  }
  return order;
}

Array argsort_lines(const Array& lines) {
  if (!is_complex(lines.dtype())) return run(argsort_routine, lines, {}, DType::int64);

  // Numbers with NaN in the imaginary part follow the rest, and then those with NaN in the other.
  const Array real_part = real(lines);
  const Array imaginary_part = imag(lines);
  const auto rank_of = [](const Array& part, int rank) {
    return apply<"multiply">({apply<"isnan">({part}), Number(rank).to_array(DType::int8)});
  };
  const Array group = apply<"add">({rank_of(real_part, 2), rank_of(imaginary_part, 1)});
  return lexsort_lines(std::array{imaginary_part, real_part, group});
}

Array order_positions(const Array& lines, const Ranks& ranks) {
  if (!ranks || is_complex(lines.dtype())) return argsort_lines(lines);
  return run(argpartition_routine, lines, ranks, DType::int64);
}

Array order_values(const Array& lines, const Ranks& ranks) {
  const DType dtype = lines.dtype();
  if (is_complex(dtype)) return gather(lines, argsort_lines(lines), lines.ndim() - 1);
  if (itemsize(dtype) == 1 && lines.shape().back() >= shortest_counted_line) {
    return run(sort_routine, lines, {}, dtype);
  }
  const DType narrowest = is_floating(dtype) ? DType::float32 : DType::int32;
  const DType wide = itemsize(dtype) < itemsize(narrowest) ? narrowest : dtype;
  const bool is_ready = wide == dtype && is_c_contiguous(lines.layout(), itemsize(dtype));
  return run(ranks ? partition_routine : sort_routine,
             is_ready ? lines : astype(lines, wide, Order::c), ranks, wide);
}

/// Reverses the order of all but NaN, and is its own inverse.
Array reflect(const Array& array, Direction direction) {
  if (direction == Direction::ascending) return array;
  return is_inexact(array.dtype()) ? apply<"negative">({array}) : apply<"invert">({array});
}

/// An array, and the axis along which it is to be ordered.
class Along {
 public:
  Along(std::string_view name, const Array& array, std::optional<int64_t> axis)
      : name_(name),
        array_(axis ? array : reshape(array, {array.size()})),
        axis_(normalize_axis(name, axis.value_or(0), array_.ndim())) {}

  Array lines() const { return swap(array_); }

  Dims check(Dims ranks) const {
    const int64_t length = array_.shape()[axis_];
    for (int64_t& rank : ranks) {
      if (array_.size() > 0 && (rank < -length || rank >= length)) {
        throw ValueError(name_, ": kth ", rank, " is out of bounds for an axis of length ", length);
      }
      if (rank < 0) rank += length;
    }
    std::ranges::sort(ranks);
    return ranks;
  }

  /// NumPy lays values out as the array is, and positions in C order.
  Array values(const Array& lines) const {
    return laid_out(lines, array_.dtype(), layout_like(array_, array_.dtype(), Order::keep));
  }
  Array positions(const Array& lines) const {
    return laid_out(lines, DType::int64, c_layout(array_.shape(), itemsize(DType::int64)));
  }

 private:
  Array swap(const Array& array) const {
    return axis_ == array.ndim() - 1 ? array : swapaxes(array, axis_, -1);
  }

  Array laid_out(const Array& lines, DType dtype, Layout layout) const {
    Array result = swap(lines);
    if (result.dtype() == dtype && same_places(result.layout(), layout)) return result;
    return arrange(result, dtype, std::move(layout));
  }

  std::string_view name_;
  Array array_;
  int axis_;
};

Array at_least_1d(const Array& array) { return array.ndim() > 0 ? array : reshape(array, {1}); }

}  // namespace

Array sort(const Array& array, std::optional<int64_t> axis, Direction direction) {
  const Along along("sort", array, axis);
  const Array sorted = order_values(reflect(along.lines(), direction), {});
  // A bool that has been widened must be a bool again before it is inverted.
  return reflect(along.values(sorted), direction);
}

Array argsort(const Array& array, std::optional<int64_t> axis, Direction direction) {
  const Along along("argsort", at_least_1d(array), axis);
  return along.positions(argsort_lines(reflect(along.lines(), direction)));
}

Array partition(const Array& array, const Dims& ranks, std::optional<int64_t> axis) {
  const Along along("partition", array, axis);
  return along.values(order_values(along.lines(), along.check(ranks)));
}

Array argpartition(const Array& array, const Dims& ranks, std::optional<int64_t> axis) {
  const Along along("argpartition", at_least_1d(array), axis);
  return along.positions(order_positions(along.lines(), along.check(ranks)));
}

Array lexsort(std::span<const Array> keys, int64_t axis) {
  if (keys.empty()) throw TypeError("lexsort: there must be at least one key");
  std::vector<Array> lines;
  for (const Array& key : keys) {
    if (key.shape() != keys[0].shape()) {
      throw ValueError("lexsort: the keys have shapes ", keys[0].shape(), " and ", key.shape());
    }
    lines.push_back(Along("lexsort", at_least_1d(key), axis).lines());
  }
  if (keys[0].ndim() == 0) return zeros({}, DType::int64);
  return Along("lexsort", keys[0], axis).positions(lexsort_lines(lines));
}

}  // namespace plait

/// MXNet's ways of rearranging an array that plait has no operation for. What they do depends on
/// the input's shape, which a graph doesn't fix, so they are operations of their own.
#include <algorithm>

#include "array/functions/formulas.h"
#include "array/indexing/indexing.h"
#include "array/nn/arguments.h"
#include "array/nn/registration.h"
#include "array/views.h"

namespace plait::sym::mxnet {
namespace {

using Bounds = std::vector<std::optional<int64_t>>;

/// The sizes of Reshape's that are not sizes.
enum Code : int64_t { keep = 0, infer = -1, keep_rest = -2, merge_two = -3, split_in_two = -4 };

/// Works along the codes and the old shape together. It leaves `infer` in the result.
class Reshaping {
 public:
  Reshaping(Dims codes, Dims shape) : codes_(std::move(codes)), shape_(std::move(shape)) {}

  /// Nothing if the codes don't suit the shape.
  std::optional<Dims> new_shape() {
    while (is_valid_ && code_ < codes_.size()) follow(next_code());
    return is_valid_ ? std::optional(result_) : std::nullopt;
  }

 private:
  int64_t next_of(const Dims& sizes, int& position) {
    is_valid_ = is_valid_ && position < sizes.size();
    return is_valid_ ? sizes[position++] : 1;
  }
  int64_t next_code() { return next_of(codes_, code_); }
  int64_t next_size() { return next_of(shape_, axis_); }

  void follow(int64_t code) {
    switch (code) {
      case keep: return result_.push_back(next_size());
      case merge_two: return result_.push_back(next_size() * next_size());
      case split_in_two: return split(next_size());
      case keep_rest:
        while (axis_ < shape_.size()) result_.push_back(next_size());
        return;
      default:
        is_valid_ = code >= infer;
        result_.push_back(code);
        ++axis_;
    }
  }

  void split(int64_t size) {
    int64_t first = next_code();
    int64_t second = next_code();
    if (first == infer && second > 0) first = size / second;
    if (second == infer && first > 0) second = size / first;
    is_valid_ = is_valid_ && first >= 0 && second >= 0 && first * second == size;
    result_.append(Dims{first, second});
  }

  Dims codes_, shape_, result_;
  int code_ = 0;
  int axis_ = 0;
  bool is_valid_ = true;
};

Array reshape_by_codes(const Array& input, const Dims& codes, bool reverse) {
  const auto in_order = [reverse](Dims sizes) {
    if (reverse) std::ranges::reverse(sizes);
    return sizes;
  };
  const std::optional<Dims> shape = Reshaping(in_order(codes), in_order(input.shape())).new_shape();
  if (!shape) throw ValueError("Reshape: ", codes, " does not suit shape ", input.shape());
  return reshape(input, in_order(*shape));
}

Array flatten_instances(const Array& input) {
  if (input.ndim() == 0) return reshape(input, {1, 1});
  const int64_t rest = element_count(input.shape(), all_axes(input.ndim()) & ~axis_bit(0));
  return reshape(input, {input.shape()[0], rest});
}

/// MXNet has no arrays without axes.
Array at_least_1d(const Array& input) { return input.ndim() == 0 ? reshape(input, {1}) : input; }

Array slice_leading(const Array& input, const Bounds& begin, const Bounds& end,
                    const Bounds& step) {
  if (end.size() != begin.size() || (!step.empty() && step.size() != begin.size())) {
    throw ValueError("slice: begin, end and step must have the same length");
  }
  IndexItems items;
  for (size_t i = 0; i < begin.size(); ++i) {
    const int64_t stride = step.empty() ? 1 : step[i].value_or(1);
    if (stride == 0) throw ValueError("slice: a step can't be 0");
    items.push_back(IndexItem::slice(begin[i], end[i], stride));
  }
  return index(input, items);
}

/// Unlike NumPy, MXNet refuses a range that reaches beyond the array.
Array slice_within(std::string_view name, const Array& input, int axis, int64_t begin,
                   int64_t end) {
  if (begin >= 0 && begin <= end && end <= input.shape()[axis])
    return slice(input, axis, begin, end);
  throw ValueError(name, ": ", begin, " to ", end, " is not within axis ", axis, " of shape ",
                   input.shape());
}

Array slice_axis(const Array& input, int64_t axis, int64_t begin, std::optional<int64_t> end) {
  const int along = normalize_axis("slice_axis", axis, input.ndim());
  const int64_t extent = input.shape()[along];
  const auto from_start = [extent](int64_t bound) { return bound < 0 ? bound + extent : bound; };
  return slice_within("slice_axis", input, along, from_start(begin),
                      from_start(end.value_or(extent)));
}

Array slice_like(const Array& input, const Array& like, const std::optional<Dims>& axes) {
  constexpr std::string_view name = "slice_like";
  const AxisMask chosen = axes ? normalize_axes(name, *axes, input.ndim()) : all_axes(input.ndim());
  Array result = input;
  for (int axis = 0; axis < input.ndim(); ++axis) {
    if (!has_axis(chosen, axis)) continue;
    result =
        slice_within(name, result, axis, 0, like.shape()[normalize_axis(name, axis, like.ndim())]);
  }
  return result;
}

Array crop(const Array& input, const nn::MaybeArray& like, const std::optional<Dims>& h_w,
           const Dims& offset, bool center_crop) {
  constexpr std::string_view name = "Crop";
  for (const Array& images : {input, like.value_or(input)}) {
    if (images.ndim() == 4) continue;
    throw ValueError(name, ": expected (batch, channels, height, width), found ", images.shape());
  }
  const nn::Pair sizes = like ? nn::Pair{like->shape()[2], like->shape()[3]}
                              : nn::pair(name, "h_w", h_w.value_or(Dims()), 1);
  const nn::Pair offsets = nn::pair(name, "offset", offset, 0);
  Array result = input;
  for (const int i : {0, 1}) {
    const int64_t begin = center_crop ? (input.shape()[i + 2] - sizes[i]) / 2 : offsets[i];
    result = slice_within(name, result, i + 2, begin, begin + sizes[i]);
  }
  return result;
}

[[maybe_unused]] const bool registered = [] {
  using nn::register_layer;
  constexpr std::nullopt_t none = std::nullopt;
  register_layer("mxnet_reshape", {"input", "shape", {"reverse", false}}, reshape_by_codes);
  register_layer("mxnet_flatten", {"input"}, flatten_instances);
  register_layer("mxnet_at_least_1d", {"input"}, at_least_1d);
  register_layer("mxnet_slice", {"input", "begin", "end", "step"}, slice_leading);
  register_layer("mxnet_slice_axis", {"input", "axis", "begin", {"end", none}}, slice_axis);
  register_layer("mxnet_slice_like", {"input", "like", {"axes", none}}, slice_like);
  register_layer("mxnet_crop",
                 {"input", {"like", none}, {"h_w", none}, {"offset", 0}, {"center_crop", false}},
                 crop);
  return true;
}();

}  // namespace
}  // namespace plait::sym::mxnet

#include "symbol/weights.h"

#include <algorithm>
#include <span>

namespace plait::sym {
namespace {

/// A constant size, or a list of them.
std::optional<Dims> sizes_in(const Argument* argument) {
  if (argument == nullptr) return std::nullopt;
  const auto* const list = argument->get_if<Argument::List>();
  Dims sizes;
  for (const Argument& item : list != nullptr ? std::span(*list) : std::span(argument, 1)) {
    const auto* const constant = item.get_if<Argument::Constant>();
    if (constant == nullptr || constant->value.kind() != PLAIT_INT) return std::nullopt;
    sizes.push_back(constant->value.as<int64_t>());
    if (sizes.back() < 0) return std::nullopt;
  }
  return sizes;
}

/// One size of an input, with a negative axis counted from the end.
int64_t size_of(const Deduction& inputs, std::string_view parameter, int axis) {
  const std::optional<Dims> shape = inputs.shape_of(parameter);
  if (!shape || axis >= shape->size() || -axis > shape->size()) return any_size;
  return (*shape)[axis < 0 ? axis + shape->size() : axis];
}

/// A weight and its bias have one row for each output.
void deduce_rows(Deduction& inputs, Dims weight) {
  weight[0] = size_of(inputs, "bias", 0);
  inputs.require("weight", weight);
  inputs.require("bias", {size_of(inputs, "weight", 0)});
}

void deduce_linear(Deduction& inputs) {
  deduce_rows(inputs, {any_size, size_of(inputs, "input", -1)});
}

void deduce_convolution(Deduction& inputs) {
  const Argument* const given = inputs.node().argument("groups");
  const Dims groups = given != nullptr ? sizes_in(given).value_or(Dims{0}) : Dims{1};
  const int64_t channels = size_of(inputs, "input", -3);
  const bool is_known = channels != any_size && groups.size() == 1 && groups[0] > 0;
  deduce_rows(inputs, {any_size, is_known ? channels / groups[0] : any_size, any_size, any_size});
}

void deduce_transposed_convolution(Deduction& inputs) {
  inputs.require("weight", {size_of(inputs, "input", -3), any_size, any_size, any_size});
}

/// One slope for all channels is valid too, if it is declared.
void deduce_prelu(Deduction& inputs) {
  if (!inputs.shape_of("weight")) inputs.require("weight", {size_of(inputs, "input", 1)});
}

/// Only MXNet's may have its channels on another axis.
int channel_axis(const Node& batch_norm) {
  const Argument* const axis = batch_norm.argument("axis");
  const auto* const constant = axis != nullptr ? axis->get_if<Argument::Constant>() : nullptr;
  return constant != nullptr ? constant->value.try_as<int8_t>().value_or(1) : 1;
}

void deduce_batch_norm(Deduction& inputs) {
  const Dims channels{size_of(inputs, "input", channel_axis(inputs.node()))};
  for (const char* each : {"weight", "bias", "running_mean", "running_var"}) {
    inputs.require(each, channels);
  }
}

void deduce_layer_norm(Deduction& inputs) {
  const Argument* const given = inputs.node().argument("normalized_shape");
  const std::optional<Dims> shape = given ? sizes_in(given) : Dims{size_of(inputs, "input", -1)};
  if (!shape) return;
  inputs.require("weight", *shape);
  inputs.require("bias", *shape);
}

/// The number of axes is not forced, so it must have been declared.
void deduce_product(Deduction& inputs) {
  const std::optional<Dims> right = inputs.shape_of("b");
  if (!right || right->empty()) return;
  Dims shape(right->size());
  std::ranges::fill(shape, any_size);
  shape[std::max(shape.size() - 2, 0)] = size_of(inputs, "a", -1);
  inputs.require("b", shape);
}

}  // namespace

const Layer* find_layer(const Operation& operation) {
  static const std::vector<Layer> layers{
      {.operation = "linear",
       .deduce = deduce_linear,
       .weights = {"weight", "bias"},
       .weight_ndim = 2,
       .sizes = {{"out_features", 0}}},
      {.operation = "conv2d",
       .deduce = deduce_convolution,
       .weights = {"weight", "bias"},
       .weight_ndim = 4,
       .sizes = {{"out_channels", 0}, {"kernel_size", 2, 2}}},
      {.operation = "batch_norm",
       .deduce = deduce_batch_norm,
       .weights = {"weight", "bias"},
       .states = {"running_mean", "running_var"}},
      {.operation = "mxnet_batch_norm",
       .deduce = deduce_batch_norm,
       .states = {"running_mean", "running_var"}},
      {.operation = "conv_transpose2d", .deduce = deduce_transposed_convolution},
      {.operation = "prelu", .deduce = deduce_prelu},
      {.operation = "layer_norm", .deduce = deduce_layer_norm, .weights = {"weight", "bias"}},
      {.operation = "matmul", .deduce = deduce_product},
      {.operation = "dot", .deduce = deduce_product}};
  const auto found = std::ranges::find(layers, operation.name, &Layer::operation);
  return found != layers.end() ? &*found : nullptr;
}

}  // namespace plait::sym

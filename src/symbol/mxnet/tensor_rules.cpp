/// The operators that do arithmetic on arrays, or rearrange them.
#include <algorithm>

#include "symbol/limits.h"
#include "symbol/mxnet/rules.h"

namespace plait::sym::mxnet {
namespace {

using ffi::Any;

/// Calls the target with these as its first arguments.
SymbolRef apply_target(const Translation& node, std::initializer_list<Any> values) {
  return node.result(node.target(), by_position(node.target(), {values.begin(), values.size()}));
}

SymbolRef unary(const Translation& node) { return apply_target(node, {node.input(0)}); }

SymbolRef binary(const Translation& node) {
  return apply_target(node, {node.input(0), node.input(1)});
}

SymbolRef with_scalar(const Translation& node) {
  return apply_target(node, {node.input(0), node.real("scalar")});
}

SymbolRef after_scalar(const Translation& node) {
  return apply_target(node, {node.real("scalar"), node.input(0)});
}

SymbolRef clip(const Translation& node) {
  return apply_target(node, {node.input(0), node.real("a_min"), node.real("a_max")});
}

SymbolRef add_all(const Translation& node) {
  const int last = node.input_count() - 1;
  SymbolRef total = node.input(0);
  if (last == 0) return node.result("copy", {{"x", total}});
  for (int i = 1; i < last; ++i) {
    total = node.step(concat("sum", i), "add", {{"x1", total}, {"x2", node.input(i)}});
  }
  return node.result("add", {{"x1", total}, {"x2", node.input(last)}});
}

SymbolRef cast(const Translation& node) {
  const std::optional<DType> dtype = parse_dtype(node.text("dtype"));
  if (!dtype) node.unsupported("dtype");
  return apply_target(node, {node.input(0), *dtype});
}

Any sizes_or_none(const Translation& node, std::string_view name) {
  const Dims sizes = node.sizes(name);
  return sizes.empty() ? Any() : Any(sizes);
}

SymbolRef reduction(const Translation& node) {
  if (node.flag("exclude")) node.unsupported("exclude");
  const bool keepdims = node.flag("keepdims");
  const std::vector<NamedValue> arguments{
      {"x", node.input(0)}, {"axis", sizes_or_none(node, "axis")}, {"keepdims", keepdims}};
  if (keepdims) return node.result(node.target(), arguments);
  const SymbolRef reduced = node.step("reduced", node.target(), arguments);
  return node.result("mxnet_at_least_1d", {{"input", reduced}});
}

SymbolRef concatenation(const Translation& node) {
  return apply_target(node, {node.inputs(), node.integer("dim", 1)});
}

SymbolRef slice_channel(const Translation& node) {
  const int64_t count = node.integer("num_outputs");
  if (count < 1 || count > max_outputs_of_node) {
    throw ValueError("num_outputs must be from 1 to ", max_outputs_of_node, ", not ", count);
  }
  const NamedValue x{"x", node.input(0)};
  const NamedValue axis{"axis", node.integer("axis", 1)};
  if (node.flag("squeeze_axis")) return node.result("unstack", {x, axis}, static_cast<int>(count));
  return node.result("split", {x, {"sections", count}, axis});
}

/// In the oldest form of Reshape, 0 is the size to infer.
Dims codes_of_target_shape(const Translation& node) {
  Dims codes = node.sizes("target_shape");
  if (codes.empty()) throw ValueError("it lacks the option shape");
  std::ranges::replace(codes, 0, -1);
  if (node.flag("keep_highest")) codes[0] = 0;
  return codes;
}

SymbolRef reshape(const Translation& node) {
  const Dims codes = node.sizes("shape");
  if (codes.empty()) return apply_target(node, {node.input(0), codes_of_target_shape(node)});
  return apply_target(node, {node.input(0), codes, node.flag("reverse")});
}

SymbolRef transposition(const Translation& node) {
  return apply_target(node, {node.input(0), sizes_or_none(node, "axes")});
}

SymbolRef swap_axes(const Translation& node) {
  return apply_target(node, {node.input(0), node.integer("dim1", 0), node.integer("dim2", 0)});
}

SymbolRef expansion(const Translation& node) {
  return apply_target(node, {node.input(0), node.integer("axis")});
}

SymbolRef squeezing(const Translation& node) {
  const SymbolRef squeezed = node.step(
      "squeezed", "squeeze", {{"x", node.input(0)}, {"axis", sizes_or_none(node, "axis")}});
  return node.result("mxnet_at_least_1d", {{"input", squeezed}});
}

SymbolRef slice_axis(const Translation& node) {
  const Any end = node.has("end") ? Any(node.integer("end")) : Any();
  return apply_target(node, {node.input(0), node.integer("axis"), node.integer("begin", 0), end});
}

SymbolRef slice(const Translation& node) {
  return apply_target(
      node, {node.input(0), node.bounds("begin"), node.bounds("end"), node.bounds("step")});
}

SymbolRef slice_like(const Translation& node) {
  return apply_target(node, {node.input(0), node.input(1), sizes_or_none(node, "axes")});
}

SymbolRef crop(const Translation& node) {
  const NamedValue extent = node.input_count() > 1 ? NamedValue{"like", node.input(1)}
                                                   : NamedValue{"h_w", node.sizes("h_w")};
  return node.result("mxnet_crop", {{"input", node.input(0)},
                                    extent,
                                    {"offset", node.sizes("offset", {0})},
                                    {"center_crop", node.flag("center_crop")}});
}

}  // namespace

std::span<const Rule> tensor_rules() {
  static const std::vector<Rule> rules{
      {{"elemwise_add", "_Plus", "_plus", "_add", "broadcast_add", "broadcast_plus"},
       binary,
       "add"},
      {{"elemwise_sub", "_Minus", "_minus", "_sub", "broadcast_sub", "broadcast_minus"},
       binary,
       "subtract"},
      {{"elemwise_mul", "_Mul", "_mul", "broadcast_mul"}, binary, "multiply"},
      {{"elemwise_div", "_Div", "_div", "broadcast_div"}, binary, "divide"},
      {{"_maximum", "_Maximum", "broadcast_maximum"}, binary, "maximum"},
      {{"_minimum", "_Minimum", "broadcast_minimum"}, binary, "minimum"},
      {{"_plus_scalar", "_PlusScalar"}, with_scalar, "add"},
      {{"_minus_scalar", "_MinusScalar"}, with_scalar, "subtract"},
      {{"_mul_scalar", "_MulScalar"}, with_scalar, "multiply"},
      {{"_div_scalar", "_DivScalar"}, with_scalar, "divide"},
      {{"_power_scalar", "_PowerScalar"}, with_scalar, "power"},
      {{"_maximum_scalar", "_MaximumScalar"}, with_scalar, "maximum"},
      {{"_minimum_scalar", "_MinimumScalar"}, with_scalar, "minimum"},
      {{"_rminus_scalar", "_RMinusScalar"}, after_scalar, "subtract"},
      {{"_rdiv_scalar", "_RDivScalar"}, after_scalar, "divide"},
      {{"add_n", "ElementWiseSum"}, add_all},
      {{"clip"}, clip, "clip"},
      {{"Cast", "cast"}, cast, "astype"},

      {{"abs"}, unary, "absolute"},
      {{"exp"}, unary, "exp"},
      {{"log"}, unary, "log"},
      {{"negative"}, unary, "negative"},
      {{"relu"}, unary, "relu"},
      {{"sigmoid", "LogisticRegressionOutput"}, unary, "sigmoid"},
      {{"sqrt"}, unary, "sqrt"},
      {{"square"}, unary, "square"},
      {{"tanh"}, unary, "tanh"},
      {{"_copy", "identity", "LinearRegressionOutput", "MAERegressionOutput"}, unary, "copy"},
      {{"BlockGrad", "stop_gradient"}, unary, "stop_gradient"},

      {{"sum"}, reduction, "sum"},
      {{"mean"}, reduction, "mean"},
      {{"max"}, reduction, "max"},
      {{"min"}, reduction, "min"},

      {{"Concat", "concat"}, concatenation, "concatenate"},
      {{"Crop"}, crop},
      {{"Flatten", "flatten"}, unary, "mxnet_flatten"},
      {{"Reshape", "reshape"}, reshape, "mxnet_reshape"},
      {{"SliceChannel", "split"}, slice_channel},
      {{"SwapAxis", "swapaxes"}, swap_axes, "swapaxes"},
      {{"expand_dims"}, expansion, "expand_dims"},
      {{"slice"}, slice, "mxnet_slice"},
      {{"slice_axis"}, slice_axis, "mxnet_slice_axis"},
      {{"slice_like"}, slice_like, "mxnet_slice_like"},
      {{"squeeze"}, squeezing},
      {{"transpose"}, transposition, "transpose"}};
  return rules;
}

}  // namespace plait::sym::mxnet

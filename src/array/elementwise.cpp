#include "array/elementwise.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "array/evaluation/compute.h"
#include "array/evaluation/contiguous.h"
#include "array/evaluation/deferral.h"
#include "array/evaluation/profile.h"
#include "array/placement.h"
#include "array/primitive.h"
#include "array/special_cases.h"
#include "array/write.h"
#include "base/error.h"
#include "ops/typing.h"

namespace plait {
namespace {

using Operands = std::span<const Operand>;

void check_cast(std::string_view name, std::string_view what, DType from, DType to, Casting rule) {
  if (can_cast(from, to, rule)) return;
  throw TypeError(name, ": cannot cast ", what, " from ", from, " to ", to, " with casting rule '",
                  rule, "'");
}

void check_types(const Op& op, const Signature& signature, Operands operands,
                 const ApplyOptions& options) {
  for (size_t i = op.typed_input(); i < operands.size() && op.types != TypeRule::logical; ++i) {
    const OperandType type = operands[i].type();
    const DType to = signature.inputs[i];
    check_cast(op.name, "an input", type.weak ? promote(type, {to}).dtype : type.dtype, to,
               options.casting);
  }
  if (options.where != nullptr) {
    check_cast(op.name, "'where'", options.where->dtype(), DType::boolean, Casting::safe);
  }
  if (options.out != nullptr) {
    check_writable(*options.out);
    check_cast(op.name, "the output", signature.result, options.out->dtype(), options.casting);
  }
}

Dims result_shape(const Op& op, Operands operands, const ApplyOptions& options) {
  SmallVector<const Array*, max_arity + 2> arrays;
  for (const Operand operand : operands) {
    if (operand.is_array()) arrays.push_back(&operand.array());
  }
  for (const Array* extra : {options.where, options.out}) {
    if (extra != nullptr) arrays.push_back(extra);
  }
  Dims shape;
  for (const Array* array : arrays) {
    if (broadcast_with(shape, array->shape())) continue;
    std::string shapes;
    for (const Array* each : arrays) shapes += concat(" ", each->shape());
    throw ValueError(op.name, ": operands could not be broadcast together with shapes", shapes);
  }
  if (options.out != nullptr && options.out->shape() != shape) {
    throw ValueError(op.name, ": non-broadcastable output operand with shape ",
                     options.out->shape(), " doesn't match the broadcast shape ", shape);
  }
  return shape;
}

Layout result_layout(const Dims& shape, DType dtype, Operands operands,
                     std::span<const Value> inputs, const ApplyOptions& options) {
  const int64_t size = itemsize(dtype);
  check_shape(shape, size);
  if (options.out != nullptr)
    return packed_layout(shape, size, stride_order(options.out->layout()));
  if (shape.size() < 2 || options.order == Order::c) return c_layout(shape, size);
  if (options.order == Order::keep) {
    SmallVector<const Layout*, max_arity> layouts;
    for (const Value& input : inputs) layouts.push_back(&input.layout);
    return packed_layout(shape, size, agreed_order(layouts));
  }
  const auto is_fortran = [](Operand x) {
    return !x.is_array() || is_fortran_contiguous(x.array().layout(), itemsize(x.array().dtype()));
  };
  const bool fortran = options.order == Order::fortran || std::ranges::all_of(operands, is_fortran);
  return fortran ? fortran_layout(shape, size) : c_layout(shape, size);
}

/// Whether to copy a shared operand now, so that the operation can wait and fuse.
bool is_worth_a_snapshot(const Value& input, std::span<const Value> inputs) {
  const int64_t size = input.layout.size();
  if (size > small_size) return distinct_size(input.layout) <= size / 2;
  return std::ranges::any_of(inputs,
                             [](const Value& other) { return !other.node->is_in_main_memory(); });
}

/// `apply_broadcast` in steps that a transform can record.
Array apply_traced(const Op& op, const Signature& signature, Operands operands,
                   const ApplyOptions& options) {
  check_types(op, signature, operands, options);
  const Dims shape = result_shape(op, operands, options);
  std::vector<Array> inputs;
  std::vector<Value> given;
  for (size_t i = 0; i < operands.size(); ++i) {
    const DType dtype = signature.inputs[i];
    Array input =
        operands[i].is_array() ? operands[i].array() : operands[i].number().to_array(dtype);
    given.push_back({{}, broadcast_layout(input.layout(), shape), input.dtype()});
    if (input.dtype() != dtype) input = astype(input.view(without_repeats(input.layout())), dtype);
    inputs.push_back(input.view(broadcast_layout(input.layout(), shape)));
  }
  Array result = primitive(*signature.op, inputs, signature.result,
                           result_layout(shape, signature.result, operands, given, options));
  result.set_scalar(shape.empty());
  if (options.out == nullptr) return result;
  options.where != nullptr ? assign_where(*options.out, *options.where, result)
                           : assign(*options.out, result);
  return *options.out;
}

bool involves_trace(Operands operands, const ApplyOptions& options) {
  const auto is_traced = [](const Array* array) { return array != nullptr && array->is_traced(); };
  return is_traced(options.out) || is_traced(options.where) ||
         std::ranges::any_of(operands,
                             [](Operand x) { return x.is_array() && x.array().is_traced(); });
}

Array apply_broadcast(const Op& op, const Signature& signature, Operands operands,
                      const ApplyOptions& options) {
  check_types(op, signature, operands, options);
  const Dims shape = result_shape(op, operands, options);
  std::array<Value, max_arity> values;
  const std::span<Value> inputs(values.data(), operands.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = operands[i].is_array() ? operands[i].array().value()
                                       : constant(operands[i].number(), signature.inputs[i]);
    inputs[i].layout = broadcast_layout(inputs[i].layout, shape);
  }
  Layout layout = result_layout(shape, signature.result, operands, inputs, options);

  bool reads_shared = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_shared = operands[i].is_array() && operands[i].array().is_shared();
    if (is_shared && is_worth_a_snapshot(inputs[i], inputs)) {
      inputs[i] = snapshot(std::move(inputs[i]));
    } else {
      reads_shared |= is_shared;
    }
    if (inputs[i].dtype != signature.inputs[i]) {
      inputs[i] = convert(std::move(inputs[i]), signature.inputs[i]);
    }
  }
  Value value = compute(*signature.op, signature.result, std::move(layout), inputs);
  for (Value& input : inputs) input.node = {};  // They would count as readers of `out`.

  if (options.out == nullptr) {
    Array result = finish_statement(std::move(value), reads_shared);
    result.set_scalar(shape.empty());
    return result;
  }
  if (options.where != nullptr) {
    assign_where(*options.out, *options.where, finish_statement(std::move(value), reads_shared));
  } else {
    write(*options.out, cast(std::move(value), options.out->dtype()), reads_shared);
  }
  return *options.out;
}

}  // namespace

Array apply(const Op& op, Operands operands, const ApplyOptions& options) {
  if (std::ssize(operands) != op.arity) {
    throw TypeError(op.name, " takes ", op.arity, " operands, but was given ", operands.size());
  }
  std::array<OperandType, max_arity> types;
  std::ranges::transform(operands, types.begin(), &Operand::type);
  const Signature signature = resolve(op, {types.data(), operands.size()}, options.dtype);

  if (&op == &plait::op<"power">()) {
    if (auto result = special_power(signature, operands, options)) return std::move(*result);
    if (const std::optional<Array> exponent = guarded_exponent(signature, operands)) {
      return apply_traced(op, signature, std::array<Operand, 2>{operands[0], *exponent}, options);
    }
  } else if (op.types == TypeRule::compare && op.arity == 2) {
    if (auto result = special_comparison(signature, operands, options)) return std::move(*result);
  }
  if (involves_trace(operands, options)) return apply_traced(op, signature, operands, options);
  const bool is_plain = options.where == nullptr && options.order == Order::keep &&
                        options.casting >= Casting::same_kind && op.types != TypeRule::given &&
                        (!options.dtype || (op.arity == 1 && options.dtype == types[0].dtype));
  if (is_plain && !Profile::is_active()) {
    if (auto result = apply_contiguous(signature, operands, options.out)) return std::move(*result);
  }
  return apply_broadcast(op, signature, operands, options);
}

Array astype(const Array& array, DType dtype, Order order, Casting casting) {
  check_cast("astype", "array data", array.dtype(), dtype, casting);
  check_shape(array.shape(), itemsize(dtype));
  Array result = arrange(array, dtype, layout_like(array, dtype, order));
  result.set_scalar(array.is_scalar());
  return result;
}

Array positions(int64_t count) {
  check_shape({count}, sizeof(int64_t));
  Layout layout = c_layout({count}, sizeof(int64_t));
  Device* const device = default_device();
  if (count > small_size || (device != nullptr && count > 0)) {
    return finish_statement(defer_on(device, op<"position">(), DType::int64, std::move(layout), {}),
                            false);
  }
  Array result = Array::allocated(std::move(layout), DType::int64);
  auto* const first = reinterpret_cast<int64_t*>(result.data());
  std::iota(first, first + count, 0);
  return to_default_device(std::move(result));
}

}  // namespace plait

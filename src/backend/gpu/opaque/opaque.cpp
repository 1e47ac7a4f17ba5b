#include "backend/gpu/opaque/opaque.h"

#include <bit>
#include <map>
#include <utility>
#include <vector>

#include "backend/gpu/opaque/formula.h"
#include "backend/gpu/opaque/matmul.h"
#include "backend/gpu/opaque/scan.h"
#include "backend/gpu/opaque/scatter.h"
#include "base/error.h"

namespace plait::gpu {
namespace {

std::map<const Op*, OwnKernel>& own_kernels() {
  static auto& kernels = *new std::map<const Op*, OwnKernel>;
  return kernels;
}

/// The first `count` elements, which are adjacent.
template <class T>
std::vector<T> read(Gpu& gpu, const Operand& operand, int64_t count = 1) {
  std::vector<T> elements(count);
  gpu.download(reinterpret_cast<std::byte*>(elements.data()),
               {operand.buffer.get(), operand.layout.offset}, count * itemsize(operand.dtype));
  return elements;
}

[[noreturn]] void report_bad_index(Gpu& gpu, std::span<const Operand> inputs) {
  const int64_t extent = read<int64_t>(gpu, inputs[1])[0];
  const int64_t axis = read<int64_t>(gpu, inputs[2])[0];
  for (const int64_t index : read<int64_t>(gpu, packed(gpu, inputs[0]), inputs[0].layout.size())) {
    if (index >= -extent && index < extent) continue;
    throw IndexError("index ", index, " is out of bounds for axis ", axis, " with size ", extent);
  }
  throw IndexError("the indices for axis ", axis, " changed while they were being read");
}

/// The inputs are the indices, the extent and the axis.
void check_positions(Gpu& gpu, const Operand& result, std::span<const Operand> inputs) {
  const Dims& shape = result.shape();
  const Operand has_failed = Operand::allocated(gpu, {}, DType::boolean);
  Formula formula(shape, all_axes(shape.size()));
  const int index = formula.load(inputs[0]);
  const int extent = formula.load(inputs[1]);
  const int is_negative = formula.apply(op<"less">(), {index, formula.number(0)});
  const int position = formula.apply(
      op<"where">(), {is_negative, formula.apply(op<"add">(), {index, extent}), index});
  formula.store(position, result);
  const int is_outside = formula.apply(op<"less_equal">(), {formula.cast(extent, DType::uint64),
                                                            formula.cast(position, DType::uint64)});
  formula.store(formula.sum(is_outside), has_failed.broadcast_to(shape));
  std::move(formula).run(gpu);
  if (read<uint8_t>(gpu, has_failed)[0] != 0) report_bad_index(gpu, inputs);
}

void gather(Gpu& gpu, const Operand& result, std::span<const Operand> inputs, int axis) {
  Formula formula(result.shape());
  formula.store(formula.gather(inputs[0], axis, formula.load(inputs[1])), result);
  std::move(formula).run(gpu);
}

/// The inputs are the array, the positions and the values.
void update(Gpu& gpu, decltype(scatter)* write, const Operand& result,
            std::span<const Operand> inputs, int axis) {
  const bool is_in_place = result.buffer.get() == inputs[0].buffer.get() &&
                           result.layout.offset == inputs[0].layout.offset;
  if (!is_in_place) copy(gpu, result, inputs[0]);
  if (inputs[2].layout.size() == 0) return;
  write(gpu, {result, inputs[1], inputs[2], axis});
}

void dispatch(Gpu& gpu, const Op& operation, AxisMask axes, const Operand& result,
              std::span<const Operand> inputs) {
  if (own_kernels().contains(&operation)) return own_kernels().at(&operation)(gpu, result, inputs);
  const auto is = [&](const Op& candidate) { return &operation == &candidate; };
  if (is(op<"matmul">())) return matmul(gpu, {result, inputs[0], inputs[1]});
  if (is(op<"check_positions">())) return check_positions(gpu, result, inputs);
  PLAIT_INVARIANT(std::has_single_bit(axes));
  const int axis = std::countr_zero(axes);
  if (is(op<"gather">())) return gather(gpu, result, inputs, axis);
  if (is(op<"scatter">())) return update(gpu, scatter, result, inputs, axis);
  if (is(op<"scatter_add">())) return update(gpu, scatter_add, result, inputs, axis);
  if (is(op<"cumsum">())) return scan(gpu, op<"add">(), result, inputs[0], axis);
  PLAIT_INVARIANT(is(op<"cumprod">()));
  scan(gpu, op<"multiply">(), result, inputs[0], axis);
}

/// A GPU faults on an element that is not at a multiple of its size. Only loops allow for that.
Operand aligned(Gpu& gpu, const Operand& operand) {
  if (operand.is_aligned()) return operand;
  const Operand distinct{operand.buffer, without_repeats(operand.layout), operand.dtype};
  return packed(gpu, distinct).broadcast_to(operand.shape());
}

}  // namespace

void attach_kernel(const Op& operation, OwnKernel kernel) {
  own_kernels().emplace(&operation, std::move(kernel));
}

bool has_opaque_kernel(const Op& operation, DType dtype) {
  if (own_kernels().contains(&operation)) return true;
  return operation.family == Family::opaque && operation.is_listed() &&
         operation.kernel_types[index_of(dtype)].has_value();
}

void run_opaque(Gpu& gpu, const Op& operation, AxisMask axes, Accelerator::Elements result,
                std::span<const Accelerator::Elements> inputs) {
  if (result.layout.size() == 0) return;
  std::vector<Operand> operands;
  for (const auto& input : inputs) operands.push_back(aligned(gpu, Operand::of(input)));
  const Operand target = Operand::of(result);
  if (target.is_aligned()) return dispatch(gpu, operation, axes, target, operands);
  const Operand staged = allocated_like(gpu, target, target.dtype);
  dispatch(gpu, operation, axes, staged, operands);
  copy(gpu, target, staged);
}

}  // namespace plait::gpu

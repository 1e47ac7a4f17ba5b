#include "backend/gpu/opaque/formula.h"

#include <algorithm>
#include <utility>

#include "plan/loop_order.h"

namespace plait::gpu {

using plan::Step;

Formula::Formula(Dims shape, AxisMask reduced) : shape_(std::move(shape)) {
  for (int axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] > 1) reduced_ |= reduced & axis_bit(axis);
  }
}

int Formula::load(const Operand& operand) {
  return add({.kind = operand.buffer ? Step::Kind::load : Step::Kind::position,
              .dtype = operand.dtype,
              .op = operand.buffer ? nullptr : &op<"position">(),
              .access = add_access(operand)});
}

int Formula::number(int64_t value) { return load({{}, {shape_, Dims(shape_.size()), value}}); }

int Formula::gather(const Operand& array, int axis, int position) {
  return add({.kind = Step::Kind::gather,
              .dtype = array.dtype,
              .op = &op<"gather">(),
              .arity = 1,
              .inputs = {position},
              .access = add_access(array.with_axis(axis, shape_[axis], 0)),
              .picked = {array.extent(axis), array.stride(axis)}});
}

int Formula::cast(int value, DType dtype) {
  if (type_of(value) == dtype) return value;
  return add({Step::Kind::apply, dtype, &op<"astype">(), 1, {value}});
}

int Formula::apply(const Op& operation, std::initializer_list<int> inputs) {
  const DType typed = type_of(*std::prev(inputs.end()));
  Step step{Step::Kind::apply, operation.types == TypeRule::compare ? DType::boolean : typed,
            &op_for(operation, typed), operation.arity};
  std::ranges::copy(inputs, step.inputs.begin());
  return add(step);
}

int Formula::sum(int value) {
  if (reduced_ == 0) return value;
  const Op& fold = type_of(value) == DType::boolean ? op<"max">() : op<"sum">();
  return add({Step::Kind::reduce, type_of(value), &fold, 1, {value}});
}

void Formula::store(int value, const Operand& operand) {
  loop_.overwrites_input = std::ranges::any_of(
      buffers_, [&](const Address& used) { return used.buffer == operand.buffer.get(); });
  add({.kind = Step::Kind::store,
       .dtype = operand.dtype,
       .arity = 1,
       .inputs = {value},
       .access = add_access(operand)});
}

void Formula::run(Gpu& gpu) && {
  if (element_count(shape_) == 0) return;
  std::vector<const Layout*> layouts;
  for (const Operand& operand : operands_) layouts.push_back(&operand.layout);
  plan::Domain domain{.shape = shape_, .order = {}, .reduced = reduced_};
  for (const int64_t axis : agreed_order(layouts)) {
    if (shape_[axis] > 1) domain.order.push_back(axis);
  }
  plan::arrange_axes(loop_, domain);
  gpu.run(loop_, buffers_);
}

int Formula::add(const Step& step) {
  loop_.steps.push_back(step);
  return static_cast<int>(loop_.steps.size()) - 1;
}

int Formula::add_access(const Operand& operand) {
  plan::Access access{{operand.layout.strides, operand.layout.offset}};
  if (operand.buffer) {
    const auto known = std::ranges::find(buffers_, operand.buffer.get(), &Address::buffer);
    access.buffer = static_cast<int>(known - buffers_.begin());
    if (known == buffers_.end()) buffers_.push_back({operand.buffer.get()});
    operands_.push_back(operand);
  }
  loop_.accesses.push_back(std::move(access));
  return static_cast<int>(loop_.accesses.size()) - 1;
}

const Op& op_for(const Op& operation, DType dtype) {
  const bool has_stand_in = dtype == DType::boolean && !operation.on_bools.empty();
  return has_stand_in ? op_named(operation.on_bools) : operation;
}

void copy(Gpu& gpu, const Operand& to, const Operand& from) {
  Formula formula(to.shape());
  formula.store(formula.load(from), to);
  std::move(formula).run(gpu);
}

Operand packed(Gpu& gpu, const Operand& operand) {
  Operand result = allocated_like(gpu, operand, operand.dtype);
  copy(gpu, result, operand);
  return result;
}

void fill_with_zeros(Gpu& gpu, const Operand& operand) {
  Formula formula(operand.shape());
  formula.store(formula.cast(formula.number(0), operand.dtype), operand);
  std::move(formula).run(gpu);
}

}  // namespace plait::gpu

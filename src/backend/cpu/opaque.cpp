#include "backend/cpu/opaque.h"

#include <bit>

#include "backend/cpu/matmul/matmul.h"
#include "backend/cpu/matmul/product.h"
#include "backend/cpu/nest.h"
#include "backend/cpu/routine.h"
#include "backend/cpu/scan.h"
#include "backend/cpu/selection.h"
#include "base/error.h"

namespace plait::cpu {
namespace {

constexpr double microseconds_per_second = 1e6;

/// For a kernel that moves an element, or adds it to another.
constexpr double microseconds_per_element = 1e-3;

int64_t first_integer(Elements constant) {
  return load_element<int64_t>(constant.base + constant.layout.offset);
}

double count_of(Elements elements) { return static_cast<double>(elements.layout.size()); }

}  // namespace

void run_opaque(const Op& operation, AxisMask axes, Elements result,
                std::span<const Elements> inputs) {
  if (result.layout.size() == 0) return;
  if (const Routine* routine = Routine::of(operation)) return routine->run(result, inputs, axes);
  const auto is = [&](const Op& candidate) { return &operation == &candidate; };
  if (is(op<"matmul">())) {
    return matmul(result.dtype, {result.base, result.layout}, {inputs[0].base, inputs[0].layout},
                  {inputs[1].base, inputs[1].layout});
  }
  if (is(op<"check_positions">())) {
    return check_positions(result, inputs[0], first_integer(inputs[1]), first_integer(inputs[2]));
  }
  PLAIT_INVARIANT(std::has_single_bit(axes));
  const int axis = std::countr_zero(axes);
  if (is(op<"gather">())) return gather(result, inputs[0], inputs[1], axis);
  if (is(op<"scatter">())) return scatter(result, inputs[0], inputs[1], inputs[2], axis);
  if (is(op<"scatter_add">())) return scatter_add(result, inputs[0], inputs[1], inputs[2], axis);
  if (is(op<"cumsum">())) return cumsum(result, inputs[0], axis);
  PLAIT_INVARIANT(is(op<"cumprod">()));
  cumprod(result, inputs[0], axis);
}

double estimate_microseconds(const Op& operation, Elements result,
                             std::span<const Elements> inputs) {
  if (const Routine* routine = Routine::of(operation)) return routine->microseconds(result, inputs);
  const double values = operation.updates_first_input ? count_of(inputs.back()) : 0;
  const bool is_in_place = values > 0 && result.base != nullptr && result.base == inputs[0].base;
  const double moving = ((is_in_place ? 0 : count_of(result)) + values) * microseconds_per_element;
  if (&operation != &op<"matmul">()) return moving;

  // A thin product spends its time on reading its operands.
  const double reading = (count_of(inputs[0]) + count_of(inputs[1])) * microseconds_per_element / 4;
  const double terms = count_of(result) * static_cast<double>(inputs[0].layout.shape.back());
  return moving + reading +
         terms * product_kernels(result.dtype).multiplication_time * microseconds_per_second;
}

}  // namespace plait::cpu

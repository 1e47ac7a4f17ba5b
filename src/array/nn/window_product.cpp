#include "array/nn/window_product.h"

#include "array/creation.h"
#include "array/functions/matmul.h"
#include "array/nn/real.h"
#include "array/primitive.h"
#include "array/reduction.h"
#include "array/routine.h"
#include "array/views.h"
#include "backend/cpu/convolution.h"

namespace plait::nn {
namespace {

constexpr double products_per_microsecond = 30'000;

/// Makes one axis of three, of which the first is `from_end` places from the end.
Array merge_three(const Array& x, int from_end) {
  Dims shape = x.shape();
  const int first = x.ndim() - from_end;
  shape[first] *= shape[first + 1] * shape[first + 2];
  shape.erase(first + 1);
  shape.erase(first + 1);
  return reshape(x, shape);
}

class WindowProduct final : public Routine {
 public:
  WindowProduct() : Routine("conv2d", 3) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask /*axes*/) const override {
    cpu::multiply_windows(result, inputs[0], inputs[1], inputs[2]);
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    const auto filters = static_cast<double>(result.layout.shape.back());
    return static_cast<double>(inputs[0].layout.size()) * filters / products_per_microsecond;
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const Array& windows = call.inputs[0];
    const Array& filters = call.inputs[1];
    const Array no_biases = zeros_like(call.inputs[2]);
    const Array biases = tangents[2].value_or(no_biases);
    if (!tangents[0] && !tangents[1]) {
      return broadcast_to(expand_dims(biases, {-4, -3, -2}), call.result.shape());
    }
    if (!tangents[0]) return window_product(windows, *tangents[1], biases);
    const Array first = window_product(*tangents[0], filters, biases);
    return tangents[1] ? first + window_product(windows, *tangents[1], no_biases) : first;
  }

  Change cotangent(const Call& call, int input, const Array& cotangent) const override {
    const Array rows = merge_three(cotangent, 4);
    if (input == 2) return sum(rows, {.axes = Dims{-2}});
    const Array product =
        input == 0 ? matmul(rows, matrix_transpose(merge_three(call.inputs[1], 4)))
                   : matmul(matrix_transpose(merge_three(merge_three(call.inputs[0], 6), 3)), rows);
    return reshape(product, call.inputs[input].shape());
  }
};

const WindowProduct routine;

}  // namespace

Array window_product(const Array& windows, const Array& filters, const Array& biases) {
  Dims shape = windows.shape();
  shape.resize(shape.size() - 3);
  shape.push_back(filters.shape().back());
  check_allocation(shape, windows.dtype());
  return primitive(routine, {windows, filters, biases}, windows.dtype(),
                   c_layout(shape, itemsize(windows.dtype())));
}

}  // namespace plait::nn

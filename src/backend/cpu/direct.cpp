#include "backend/cpu/direct.h"

#include <array>

namespace plait::cpu {
namespace {

struct Axis {
  int64_t extent;
  std::array<int64_t, max_arity + 1> strides;
};

/// Fastest first, merged where every operand allows, and at least two.
SmallVector<Axis, 4> merged_axes(const Dims& shape, const Dims& order,
                                 std::span<const Strided> operands) {
  SmallVector<Axis, 4> axes;
  for (int i = order.size() - 1; i >= 0; --i) {
    Axis axis{shape[order[i]], {}};
    if (axis.extent == 1) continue;
    bool continues = !axes.empty();
    for (size_t k = 0; k < operands.size(); ++k) {
      axis.strides[k] = operands[k].strides[order[i]];
      continues = continues && axis.strides[k] == axes.back().strides[k] * axes.back().extent;
    }
    if (continues) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.push_back({1, {}});
  return axes;
}

}  // namespace

void run_kernel(Kernel kernel, const Dims& shape, const Dims& order,
                std::span<const Strided> operands) {
  if (shape.contains(0)) return;
  const auto axes = merged_axes(shape, order, operands);
  std::array<Tile, max_arity + 1> tiles{};
  for (size_t k = 0; k < operands.size(); ++k) {
    tiles[k] = {operands[k].data, axes[0].strides[k], axes[1].strides[k]};
  }
  Dims index(axes.size());
  for (int axis = 0; axis < axes.size();) {
    kernel(tiles.data(), axes[1].extent, axes[0].extent);
    for (axis = 2; axis < axes.size(); ++axis) {
      const int64_t step = index[axis] + 1 < axes[axis].extent ? 1 : -index[axis];
      index[axis] += step;
      for (size_t k = 0; k < operands.size(); ++k) tiles[k].data += step * axes[axis].strides[k];
      if (step > 0) break;
    }
  }
}

void copy_elements(DType dtype, std::byte* to_base, const Layout& to, const std::byte* from_base,
                   const Layout& from) {
  const std::array<Strided, 2> operands{
      {{to_base + to.offset, to.strides.data()},
       {const_cast<std::byte*>(from_base) + from.offset, from.strides.data()}}};
  run_kernel(copy_kernel(dtype), to.shape, stride_order(to), operands);
}

}  // namespace plait::cpu

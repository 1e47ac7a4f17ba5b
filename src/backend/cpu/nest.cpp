#include "backend/cpu/nest.h"

#include <algorithm>
#include <span>

#include "base/host.h"
#include "base/small_vector.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

using Axes = SmallVector<NestAxis, 6>;
using Origins = std::array<std::byte*, nest_operands>;

/// In elements: a smaller task does not repay handing it to another thread.
constexpr int64_t smallest_task = int64_t{1} << 15;

/// In elements: this many take some milliseconds, and then an interrupt is worth asking about.
constexpr int64_t largest_task = int64_t{1} << 22;

/// With this many tasks each, threads that get unequal shares still finish close together.
constexpr int64_t tasks_per_worker = 4;

/// Narrower strips of a row would have threads fetch, and fight over, the same cache lines.
constexpr int64_t narrowest_strip_bytes = 1024;

bool continues(const NestAxis& outer, const NestAxis& inner) {
  if (outer.is_sequential || inner.is_sequential) return false;
  for (int operand = 0; operand < nest_operands; ++operand) {
    if (outer.strides[operand] != inner.extent * inner.strides[operand]) return false;
  }
  return true;
}

/// At least two axes, slowest first, merged where they can be.
Axes arrange_axes(const Nest& nest) {
  const Dims& shape = nest.operands[0].layout.shape;
  Axes axes;
  for (const int64_t index : stride_order(nest.written)) {
    NestAxis axis{shape[index], {}, nest.written.strides[index], has_axis(nest.sequential, index)};
    if (axis.extent == 1) continue;
    for (int operand = 0; operand < nest_operands; ++operand) {
      axis.strides[operand] = nest.operands[operand].layout.strides[index];
    }
    if (!axes.empty() && continues(axes.back(), axis)) {
      axis.extent *= axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  while (axes.size() < 2) axes.insert(0, NestAxis());
  return axes;
}

Origins advanced(Origins origins, const NestAxis& axis, int64_t steps) {
  for (int operand = 0; operand < nest_operands; ++operand) {
    origins[operand] += steps * axis.strides[operand];
  }
  return origins;
}

void walk(std::span<const NestAxis> axes, const Origins& origins, FunctionRef<void(Sheet)> kernel) {
  if (axes.size() == 2) return kernel({origins, axes[0], axes[1]});
  for (int64_t index = 0; index < axes[0].extent; ++index) {
    walk(axes.subspan(1), advanced(origins, axes[0], index), kernel);
  }
}

/// An axis cut into runs of about equal length.
struct Cut {
  int axis = 0;
  int64_t parts = 1;
};

/// The outermost axis that threads can share in `wanted` parts, or else the one that comes closest.
Cut cut_for_threads(const Axes& axes, int64_t wanted, int64_t weight) {
  Cut best;
  for (int index = 0; index < axes.size() && best.parts < wanted; ++index) {
    const NestAxis& axis = axes[index];
    if (axis.is_sequential) continue;
    const int64_t strips = axis.extent * axis.written_stride * weight / narrowest_strip_bytes;
    const int64_t parts = std::min({wanted, axis.extent, strips});
    if (parts > best.parts) best = {index, parts};
  }
  return best;
}

/// Parts that one thread runs in turn, to look for interrupts between them.
Cut cut_for_polling(const Axes& axes, int64_t wanted) {
  const auto longest = std::ranges::max_element(axes, {}, &NestAxis::extent);
  const auto enough = std::ranges::find_if(
      axes, [&](const NestAxis& axis) { return axis.extent >= std::min(wanted, longest->extent); });
  return {static_cast<int>(enough - axes.begin()), std::min(wanted, enough->extent)};
}

void walk_part(Axes axes, const Origins& origins, Cut cut, int64_t part,
               FunctionRef<void(Sheet)> kernel) {
  NestAxis& axis = axes[cut.axis];
  const int64_t length = axis.extent / cut.parts;
  const int64_t longer_parts = axis.extent % cut.parts;
  axis.extent = length + (part < longer_parts ? 1 : 0);
  walk(axes, advanced(origins, axis, part * length + std::min(part, longer_parts)), kernel);
}

}  // namespace

void for_each_sheet(const Nest& nest, FunctionRef<void(Sheet)> kernel) {
  const int64_t size = nest.operands[0].layout.size() * nest.weight;
  if (size == 0) return;
  const Axes axes = arrange_axes(nest);
  Origins origins;
  std::ranges::transform(nest.operands, origins.begin(), [](const NestOperand& operand) {
    return operand.base + operand.layout.offset;
  });
  if (size < 2 * smallest_task) return walk(axes, origins, kernel);

  const int workers = nest.may_use_threads ? num_threads() : 1;
  const int64_t fewest = 1 + size / largest_task;
  const int64_t wanted = std::clamp(workers * tasks_per_worker, fewest, size / smallest_task);
  Cut cut = workers > 1 ? cut_for_threads(axes, wanted, nest.weight) : Cut();
  const auto task = [&](int64_t part, int worker) {
    if (fewest > 1 && worker == 0) poll_interrupt();
    walk_part(axes, origins, cut, part, kernel);
  };
  if (cut.parts > 1) return parallel_for(cut.parts, workers, task);
  cut = cut_for_polling(axes, fewest);
  for (int64_t part = 0; part < cut.parts; ++part) task(part, 0);
}

}  // namespace plait::cpu

#include "plan/loop.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace plait::plan {
namespace {

using plait::describe;

std::string describe_access(const Loop& loop, const Step& step) {
  const Access& access = loop.accesses[step.access];
  const Layout layout = loop.layout_of(step);
  const int64_t count = distinct_size(layout);
  if (count == 1) return concat("buffer ", access.buffer, ", one element");
  return concat("buffer ", access.buffer, ", ",
                describe_bytes(static_cast<double>(count * itemsize(step.dtype))), " from byte ",
                access.offset, " with strides ", access.strides);
}

std::string describe_step(const Loop& loop, int index) {
  const Step& step = loop.steps[index];
  std::string operands;
  for (const int input : step.operands()) {
    operands += concat(operands.empty() ? "v" : ", v", input);
  }
  const std::string result = concat("v", index, ": ", step.dtype, " = ");
  switch (step.kind) {
    case Step::Kind::load: return concat(result, "load ", describe_access(loop, step));
    case Step::Kind::gather:
      return concat(result, "gather ", operands, " from ", describe_access(loop, step));
    case Step::Kind::position: return concat(result, "position");
    case Step::Kind::store: return concat("store ", operands, " to ", describe_access(loop, step));
    default: return concat(result, step.op->name, "(", operands, ")");
  }
}

}  // namespace

AxisMask Placement::fixed_axes() const {
  AxisMask axes = 0;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) axes |= axis_bit(axis);
  }
  return axes;
}

Layout Loop::layout_of(const Step& step) const {
  Layout layout{shape, accesses[step.access].strides, accesses[step.access].offset};
  if (step.kind == Step::Kind::gather) layout.add_axis(step.picked.extent, step.picked.stride);
  return layout;
}

const Step& Loop::store_to(int buffer) const {
  return *std::ranges::find_if(steps, [&](const Step& step) {
    return step.kind == Step::Kind::store && accesses[step.access].buffer == buffer;
  });
}

void Loop::overwrite_input_with(int buffer) {
  const auto index = &store_to(buffer) - steps.data();
  std::rotate(steps.begin() + index, steps.begin() + index + 1, steps.end());
  for (Step& step : steps) {
    for (int& input : step.inputs) input -= input > index ? 1 : 0;
  }
  overwrites_input = true;
}

int64_t Loop::bytes_moved(Step::Kind kind) const {
  struct Traffic {
    int64_t bytes;
    ByteRange hull;
  };
  std::map<int, Traffic> buffers;
  for (const Step& step : steps) {
    if ((step.reads_memory() ? Step::Kind::load : step.kind) != kind) continue;
    const Layout layout = layout_of(step);
    const ByteRange range = byte_range(layout, itemsize(step.dtype));
    auto& [bytes, hull] =
        buffers.try_emplace(accesses[step.access].buffer, Traffic{0, range}).first->second;
    bytes += std::min(distinct_size(layout), element_count(shape)) * itemsize(step.dtype);
    hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
  }
  int64_t total = 0;
  for (const auto& [buffer, traffic] : buffers)
    total += std::min(traffic.bytes, traffic.hull.size());
  return total;
}

std::string summarize(const Loop& loop) {
  SmallVector<const Op*, 16> seen;
  std::string names;
  for (const Step& step : loop.steps) {
    if (step.op == nullptr || seen.contains(step.op)) continue;
    seen.push_back(step.op);
    names += concat(names.empty() ? "" : ", ", step.op->name);
  }
  return names.empty() ? "copy" : names;
}

std::string describe(const Loop& loop) {
  std::string text;
  for (int index = 0; index < std::ssize(loop.steps); ++index) {
    text += concat("  ", describe_step(loop, index), "\n");
  }
  return text;
}

}  // namespace plait::plan

#include "backend/gpu/loops/stages.h"

#include <algorithm>

namespace plait::gpu {
namespace {

using plan::Step;

/// The axes along which each step's value may change.
std::vector<AxisMask> find_varying_axes(const Variant& variant) {
  std::vector<AxisMask> varying;
  for (const Step& step : variant.loop.steps) {
    AxisMask axes = variant.reaches[std::ssize(varying)].axes;
    for (const int input : step.operands()) axes |= varying[input];
    if (step.kind == Step::Kind::reduce) {
      axes = ~(step.folds_whole_rows ? axis_bit(variant.last_axis) : variant.folded);
    }
    varying.push_back(axes);
  }
  return varying;
}

/// The first stage in which each step could run.
std::vector<int> find_earliest_stages(std::span<const Step> steps) {
  std::vector<int> earliest;
  for (const Step& step : steps) {
    int stage = 0;
    for (const int input : step.operands()) {
      const int joins = steps[input].folds_whole_rows ? 1 : 0;
      if (!is_fold(steps[input])) stage = std::max(stage, earliest[input] + joins);
    }
    earliest.push_back(stage);
  }
  return earliest;
}

}  // namespace

Stages::Stages(const Variant& variant, Section section, AxisMask tile_axes)
    : steps(variant.loop.steps.size()) {
  const bool is_body = section == Section::body;
  const std::vector<AxisMask> varying = find_varying_axes(variant);
  const std::vector<int> earliest = find_earliest_stages(variant.loop.steps);
  if (is_body) count = *std::ranges::max_element(earliest) + 1;

  // Reductions and stores come as early as they can, and the rest only when they are needed.
  for (int index = variant.reaches.size() - 1; index >= 0; --index) {
    const Step& step = variant.loop.steps[index];
    Staged& staged = steps[index];
    const bool is_store = step.kind == Step::Kind::store;
    if (is_store && variant.reaches[index].is_late != is_body) {
      staged.stage = variant.loop.overwrites_input || !is_body ? count - 1 : earliest[index];
    } else if (step.kind == Step::Kind::reduce && is_body) {
      staged.stage = earliest[index];
    }
    if (staged.stage == Staged::unneeded) continue;
    staged.is_steady = (varying[index] & tile_axes) == 0;
    staged.is_held |= step.kind == Step::Kind::load;
    if (is_fold(step) && !is_body) continue;
    for (const int input : step.operands()) {
      Staged& read = steps[input];
      const bool is_first = read.stage == Staged::unneeded;
      read.is_held |= is_store || (!is_first && read.stage != staged.stage);
      read.stage = is_first ? staged.stage : std::min(read.stage, staged.stage);
    }
  }
}

}  // namespace plait::gpu

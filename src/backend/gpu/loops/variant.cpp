#include "backend/gpu/loops/variant.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace plait::gpu {
namespace {

using plan::Step;

/// Leaves a 32-bit index room to overshoot by a tile.
constexpr int64_t max_narrow_count = int64_t{1} << 29;

Reach reach_of(const Job& job, const Step& step, int width) {
  Reach reach{.axes = job.moving_axes(step), .is_constant = job.is_constant(step)};
  if (reach.is_constant || !(moves_elements(step) || step.reads_memory())) return reach;
  reach.buffer = job.loop.accesses[step.access].buffer;
  reach.moves_packs = job.moves_packs(step, width);
  reach.is_late = is_late_store(job.loop, step);
  const int64_t size = itemsize(step.dtype);
  reach.unit =
      static_cast<uint8_t>(reach.moves_packs ? std::min(width * size, vector_bytes)
                                             : std::min(size, job.alignment(step, reach.axes)));
  return reach;
}

bool has_wide_offsets(const plan::Loop& loop) {
  return std::ranges::any_of(loop.accesses, [&](const plan::Access& access) {
    int64_t span = 0;
    for (int axis = 0; axis < loop.shape.size(); ++axis) {
      span += std::abs(access.strides[axis]) * (loop.shape[axis] - 1);
    }
    return span > std::numeric_limits<int32_t>::max();
  });
}

template <class... Values>
void append_bytes(std::string& key, const Values&... values) {
  char bytes[(sizeof values + ...)];
  char* end = bytes;
  ((std::memcpy(end, &values, sizeof values), end += sizeof values), ...);
  key.append(bytes, sizeof bytes);
}

}  // namespace

Variant::Variant(const Job& job, const Schedule& schedule)
    : loop(job.loop),
      form(schedule.form),
      threads(schedule.threads),
      width(schedule.width),
      packs(schedule.packs),
      unrolls(schedule.unrolls),
      has_lanes(schedule.lanes > 1),
      has_parts(schedule.parts > 1),
      last_axis(job.last_axis()),
      folded(loop.reduced),
      kept(all_axes(has_rows() ? last_axis : last_axis + 1) & ~folded) {
  for (const Step& step : loop.steps) reaches.push_back(reach_of(job, step, width));
  for (int axis = 0; axis < last_axis; ++axis) {
    if (loop.shape[axis] == 1) kept &= ~axis_bit(axis);
  }
  is_wide = has_wide_offsets(loop) || element_count(loop.shape, kept) > max_narrow_count ||
            element_count(loop.shape, folded) > max_narrow_count;
}

std::string Variant::key() const {
  constexpr size_t usual_step_bytes = 32;
  std::string key = "loop";
  key.reserve((loop.steps.size() + 2) * usual_step_bytes);
  append_bytes(key, form, threads, width, packs, unrolls, has_lanes, has_parts, last_axis, folded,
               kept, is_wide, has_table, loop.overwrites_input);
  for (int index = 0; index < reaches.size(); ++index) {
    const Step& step = loop.steps[index];
    append_bytes(key, step.kind, step.dtype, reinterpret_cast<uintptr_t>(step.op),
                 static_cast<uint8_t>(step.arity), step.folds_whole_rows);
    for (const int input : step.operands()) append_bytes(key, input);
    if (step.kind == Step::Kind::apply) continue;
    const auto& [axes, buffer, unit, is_constant, moves_packs, is_late] = reaches[index];
    append_bytes(key, axes, buffer, unit, is_constant, moves_packs, is_late);
  }
  return key;
}

SmallVector<int, 16> Variant::buffers() const {
  SmallVector<int, 16> used;
  for (const Reach& reach : reaches) {
    if (reach.buffer != plan::Access::no_buffer && !used.contains(reach.buffer)) {
      used.push_back(reach.buffer);
    }
  }
  return used;
}

}  // namespace plait::gpu

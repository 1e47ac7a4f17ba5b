#include "backend/gpu/loops/rewrites.h"

#include <algorithm>
#include <map>

#include "plan/loop_order.h"

namespace plait::gpu {
namespace {

using plan::Access;
using plan::Loop;
using plan::Step;

// A strip's rows should each be a cache line or so, and leave a block several of them.
constexpr int64_t narrowest_strip = 16;
constexpr int64_t usual_strip = 32;
constexpr int64_t widest_strip = 128;

int64_t whole_vectors(int64_t bytes) { return divide_up(bytes, vector_bytes) * vector_bytes; }

/// Makes a loop from some of another's axes and steps.
class Excerpt {
 public:
  static constexpr int64_t new_axis = -1;

  /// `axes` says which of the original's axes each of the excerpt's is.
  Excerpt(const Loop& original, Dims axes, int64_t new_extent)
      : original_(original), axes_(std::move(axes)), copies_(original.steps.size(), absent) {
    for (const int64_t axis : axes_) {
      loop.shape.push_back(axis == new_axis ? new_extent : original.shape[axis]);
    }
  }

  int add(Step step, std::optional<Access> access = std::nullopt) {
    step.access = access ? static_cast<int>(loop.accesses.size()) : -1;
    if (access) loop.accesses.push_back(std::move(*access));
    loop.steps.push_back(step);
    return static_cast<int>(loop.steps.size()) - 1;
  }

  void substitute(int original, int step) { copies_[original] = step; }

  int copy_of(int original) const { return copies_[original]; }

  /// Copies the steps that `is_wanted` picks, and any that they need and don't have.
  void copy(auto is_wanted) {
    std::vector<bool> needed(copies_.size());
    for (auto index = std::ssize(copies_) - 1; index >= 0; --index) {
      const Step& step = original_.steps[index];
      needed[index] = copies_[index] == absent && (needed[index] || is_wanted(step));
      for (const int input : step.operands()) needed[input] = needed[input] || needed[index];
    }
    for (size_t index = 0; index < copies_.size(); ++index) {
      if (!needed[index]) continue;
      Step step = original_.steps[index];
      for (int slot = 0; slot < step.arity; ++slot) step.inputs[slot] = copies_[step.inputs[slot]];
      copies_[index] =
          step.access < 0 ? add(step) : add(step, moved(original_.accesses[step.access]));
    }
  }

  /// An access along the original's axes, as one along the excerpt's.
  Access moved(const Access& access, int64_t new_stride = 0) const {
    Access result{{{}, access.offset}, access.buffer};
    for (const int64_t axis : axes_) {
      result.strides.push_back(axis == new_axis ? new_stride : access.strides[axis]);
    }
    return result;
  }

  Loop loop;

 private:
  static constexpr int absent = -1;

  const Loop& original_;
  Dims axes_;
  std::vector<int> copies_;
};

/// A new axis, and then those among `axes` that aren't padding.
Dims after_new_axis(const Loop& loop, AxisMask axes) {
  Dims list{Excerpt::new_axis};
  for (int axis = 0; axis < loop.shape.size(); ++axis) {
    if (has_axis(axes, axis) && loop.shape[axis] > 1) list.push_back(axis);
  }
  return list;
}

class Splitter {
 public:
  Splitter(const Loop& loop, int64_t parts, int buffer)
      : loop_(loop),
        parts_(parts),
        buffer_(buffer),
        first_(loop, after_new_axis(loop, ~AxisMask{0}), parts),
        second_(loop, after_new_axis(loop, ~loop.reduced), parts) {}

  TwoPasses run() && {
    first_.copy([&](const Step& step) {
      return is_fold(step) || (step.kind == Step::Kind::store && !is_late_store(loop_, step));
    });
    for (int index = 0; index < std::ssize(loop_.steps); ++index) {
      if (is_fold(loop_.steps[index])) split(index);
    }
    second_.copy([&](const Step& step) { return is_late_store(loop_, step); });

    const Dims axes = after_new_axis(loop_, ~AxisMask{0});
    for (int axis = 1; axis < axes.size(); ++axis) {
      if (has_axis(loop_.reduced, axes[axis])) first_.loop.reduced |= axis_bit(axis);
    }
    first_.loop.whole_rows = loop_.whole_rows;
    first_.loop.overwrites_input = loop_.overwrites_input;
    second_.loop.reduced = axis_bit(0);
    return {std::move(first_.loop), std::move(second_.loop), bytes_};
  }

 private:
  void split(int index) {
    Step fold = loop_.steps[index];
    const int partial = first_.copy_of(index);
    const DType accumulator = accumulator_of(loop_, fold);
    if (finds_position(fold)) {
      Step best = first_.loop.steps[partial];
      best.op = fold.op == &op<"argmin">() ? &op<"min">() : &op<"max">();
      best.dtype = accumulator;
      best.arity = 1;
      fold.inputs = {hand_over(first_.add(best)), hand_over(partial)};
      fold.arity = 2;
    } else {
      first_.loop.steps[partial].dtype = accumulator;
      fold.inputs = {hand_over(partial)};
    }
    second_.substitute(index, second_.add(fold));
  }

  /// Stores a step of the first loop, and returns its load in the second.
  int hand_over(int step) {
    const DType dtype = first_.loop.steps[step].dtype;
    Access access{{Dims(loop_.shape.size()), bytes_}, buffer_};
    int64_t stride = itemsize(dtype);
    for (int axis = loop_.shape.size() - 1; axis >= 0; --axis) {
      if (has_axis(loop_.reduced, axis)) continue;
      access.strides[axis] = stride;
      stride *= loop_.shape[axis];
    }
    bytes_ += whole_vectors(parts_ * stride);
    first_.add({.kind = Step::Kind::store, .dtype = dtype, .arity = 1, .inputs = {step}},
               first_.moved(access, stride));
    return second_.add({Step::Kind::load, dtype}, second_.moved(access, stride));
  }

  const Loop& loop_;
  int64_t parts_;
  int buffer_;
  Excerpt first_;
  Excerpt second_;
  int64_t bytes_ = 0;
};

/// A width that leaves no columns over, or zero.
int64_t strip_width(int64_t columns) {
  if (columns <= widest_strip) return 0;
  if (columns % usual_strip == 0) return usual_strip;
  for (int64_t width = narrowest_strip; width <= widest_strip; ++width) {
    if (columns % width == 0) return width;
  }
  return 0;
}

}  // namespace

TwoPasses split_folds(const Loop& loop, int64_t parts, int new_buffer) {
  return Splitter(loop, parts, new_buffer).run();
}

std::optional<Loop> in_strips(const Loop& loop) {
  if (loop.reduced != 0 || loop.whole_rows) return std::nullopt;
  const int last = loop.shape.size() - 1;
  const auto is_transposed = [&](const Access& access) {
    return plan::crosses_lines(access, last, last - 1);
  };
  const int64_t width =
      std::ranges::any_of(loop.accesses, is_transposed) ? strip_width(loop.shape[last]) : 0;
  if (width == 0) return std::nullopt;

  Loop strips = loop;
  strips.shape.insert(last - 1, loop.shape[last] / width);
  strips.shape.back() = width;
  for (Access& access : strips.accesses) {
    access.strides.insert(last - 1, access.strides[last] * width);
  }
  return strips;
}

std::optional<Pooled> pool_buffers(const Job& job, int most) {
  if (std::ssize(job.buffers) <= most) return std::nullopt;
  std::map<int, Pooled::Member> used;
  for (const Step& step : job.loop.steps) {
    if (!(moves_elements(step) || step.reads_memory()) || job.is_constant(step)) continue;
    const int buffer = job.loop.accesses[step.access].buffer;
    const ByteRange range = byte_range(job.loop.layout_of(step), itemsize(step.dtype));
    Pooled::Member& member = used.insert({buffer, {buffer, range, 0, false}}).first->second;
    member.range = {std::min(member.range.begin, range.begin),
                    std::max(member.range.end, range.end)};
    member.is_written |= step.kind == Step::Kind::store;
  }
  if (std::ssize(used) <= most) return std::nullopt;

  // Outputs, which alone can share memory with other buffers, come first and stay where they are.
  used.erase(used.begin(), std::next(used.begin(), most - 1));
  Pooled pooled{job.loop, {}};
  for (auto& [buffer, member] : used) {
    member.start = pooled.bytes;
    pooled.bytes += whole_vectors(member.range.size());
    pooled.members.push_back(member);
  }
  for (Access& access : pooled.loop.accesses) {
    const auto found = used.find(access.buffer);
    if (found == used.end()) continue;
    access.offset += found->second.start - found->second.range.begin;
    access.buffer = static_cast<int>(job.buffers.size());
  }
  return pooled;
}

}  // namespace plait::gpu

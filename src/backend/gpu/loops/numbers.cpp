#include "backend/gpu/loops/numbers.h"

#include <array>
#include <bit>
#include <limits>

#include "base/text.h"

namespace plait::gpu {
namespace {

using plan::Step;

/// The number of indices along some axes, with the last counted in packs.
int64_t count_along(const Variant& variant, AxisMask axes) {
  const int64_t count = element_count(variant.loop.shape, axes);
  return has_axis(axes, variant.last_axis) ? count / variant.width : count;
}

/// The threads of a block that lie side by side in its first dimension.
int inner_threads(const Schedule& schedule) {
  return schedule.form == Form::down ? schedule.threads / schedule.lanes : schedule.lanes;
}

/// Granlund and Montgomery's division: `(high_half(n * magic) + n) >> shift`.
void add_divisor(Numbers& numbers, const Variant& variant, int axis) {
  __extension__ using Product = unsigned __int128;
  const int64_t extent = count_along(variant, axis_bit(axis));
  const auto shift = static_cast<int>(std::bit_width<uint64_t>(extent - 1));
  const Product excess = (uint64_t{1} << shift) - extent;
  const Product magic = (excess << (variant.is_wide ? 64 : 32)) / extent + 1;
  numbers.append({{{extent, "extent", axis},
                   {static_cast<int64_t>(magic), "magic", axis},
                   {shift, "shift", axis}}});
}

void add_sizes(Numbers& numbers, const Schedule& schedule, const Variant& variant) {
  numbers.push_back({count_along(variant, variant.kept), "kept"});
  numbers.push_back({std::countr_zero<unsigned>(inner_threads(schedule)), "inner_bits"});
  if (variant.has_rows()) {
    numbers.push_back({count_along(variant, axis_bit(variant.last_axis)), "row_packs"});
  }
  if (variant.folded != 0) {
    numbers.push_back({count_along(variant, variant.folded), "folded"});
    numbers.push_back({schedule.fold_lanes(), "fold_lanes"});
    numbers.push_back({schedule.parts * schedule.fold_lanes(), "fold_step"});
  }
  for (const AxisMask axes : {variant.kept, variant.folded}) {
    // The outermost takes what the others leave, with no division.
    for (int axis = std::countr_zero(axes) + 1; axis <= variant.last_axis; ++axis) {
      if (has_axis(axes, axis)) add_divisor(numbers, variant, axis);
    }
  }
}

void add_constant(Numbers& numbers, const Job& job, int index) {
  const Step& step = job.loop.steps[index];
  std::array<int64_t, 2> words{};
  copy_element(reinterpret_cast<std::byte*>(words.data()), job.address_of(step).host, step.dtype);
  numbers.push_back({words[0], "low", index});
  if (step.dtype == DType::complex128) numbers.push_back({words[1], "high", index});
}

void add_access(Numbers& numbers, const Job& job, const Reach& reach, int index) {
  const Step& step = job.loop.steps[index];
  const plan::Access& access = job.loop.accesses[step.access];
  const bool is_position = reach.buffer == plan::Access::no_buffer;
  numbers.push_back({is_position ? access.offset : job.address_of(step).offset, "start", index});
  for (int axis = 0; axis < access.strides.size(); ++axis) {
    if (has_axis(reach.axes, axis) && !(reach.moves_packs && axis == job.last_axis())) {
      numbers.push_back({access.strides[axis], "stride", index, axis});
    }
  }
  if (step.kind == Step::Kind::gather) numbers.push_back({step.picked.stride, "picked", index});
}

}  // namespace

std::string Number::field() const {
  return concat(name, first < 0 ? "" : concat("_", first), second < 0 ? "" : concat("_", second));
}

Numbers list_numbers(const Job& job, const Schedule& schedule, const Variant& variant) {
  Numbers numbers;
  add_sizes(numbers, schedule, variant);
  for (int index = 0; index < variant.reaches.size(); ++index) {
    if (variant.reaches[index].is_constant) {
      add_constant(numbers, job, index);
    } else if (job.loop.steps[index].access >= 0) {
      add_access(numbers, job, variant.reaches[index], index);
    }
  }
  return numbers;
}

Grid grid_for(const Schedule& schedule, const Variant& variant) {
  const int each = schedule.form == Form::elements ? schedule.threads * schedule.packs
                                                   : schedule.threads / schedule.lanes;
  const int64_t blocks = divide_up(count_along(variant, variant.kept), each);
  const int64_t layers = divide_up(blocks, std::numeric_limits<int32_t>::max());
  return {{divide_up(blocks, layers), layers, 1}, {schedule.threads, 1, 1}};
}

}  // namespace plait::gpu

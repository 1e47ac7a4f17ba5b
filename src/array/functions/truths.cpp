#include "array/functions/truths.h"

#include "array/evaluation/fold.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "backend/cpu/truths.h"
#include "plan/costs.h"

namespace plait {
namespace {

using cpu::Question;

/// Shorter lines are quicker in a loop, which takes several at once.
constexpr int64_t shortest_line = 512;

/// It is never traced, so it needs no batch axes and no derivatives.
class Asking final : public Routine {
 public:
  Asking(std::string_view name, Question question) : Routine(name, 1), question_(question) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs, AxisMask) const override {
    cpu::ask_of_lines(question_, result, inputs[0]);
  }

  double microseconds(cpu::Elements, std::span<const cpu::Elements> inputs) const override {
    constexpr double microseconds_per_bool = 25e-6;
    return static_cast<double>(inputs[0].layout.size()) * microseconds_per_bool;
  }

 private:
  Question question_;
};

const Asking asking_any("any", Question::any);
const Asking asking_all("all", Question::all);
const Asking counting("count_nonzero", Question::how_many);

const Asking* routine_like(const Op& reduction) {
  if (&reduction == &op<"max">()) return &asking_any;
  if (&reduction == &op<"min">()) return &asking_all;
  return &reduction == &op<"sum">() ? &counting : nullptr;
}

}  // namespace

std::optional<Array> fold_stored_mask(const Op& reduction, const Array& mask, AxisMask axes) {
  if (mask.dtype() != DType::boolean || mask.size() <= plan::small_size) return std::nullopt;
  const Asking* const routine = routine_like(reduction);
  const AxisMask kept = all_axes(mask.ndim()) & ~axes;
  const int64_t length = element_count(mask.shape(), axes);
  if (routine == nullptr || !mask.is_at_hand() || (kept & (kept + 1)) != 0 ||
      length < shortest_line || !is_c_contiguous(mask.layout(), 1)) {
    return std::nullopt;
  }
  const DType dtype = routine == &counting ? DType::int64 : DType::boolean;
  const Array lines =
      mask.view({{mask.size() / length, length}, {length, 1}, mask.layout().offset});
  return primitive(*routine, {lines}, dtype, folded_layout(mask, axes, dtype));
}

}  // namespace plait

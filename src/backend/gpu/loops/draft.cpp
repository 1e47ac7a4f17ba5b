#include "backend/gpu/loops/draft.h"

#include <bit>

namespace plait::gpu {

void Draft::write_coordinates(AxisMask axes, const std::string& index) {
  std::string rest = index;
  for (int axis = variant.last_axis; axis >= 0; --axis) {
    if (!has_axis(axes, axis)) continue;
    std::string coordinate = rest;
    if (axis != std::countr_zero(axes)) {
      source.line("const Index q", axis, " = QUOTIENT(", rest, ", ", axis, ");");
      coordinate = concat("(", rest, " - q", axis, " * NARROW(extent_", axis, "))");
      rest = concat("q", axis);
    }
    const bool counts_packs = axis == variant.last_axis && variant.width > 1;
    source.line("const Index i", axis, " = ", coordinate,
                counts_packs ? concat(" * ", variant.width) : "", ";");
  }
}

Accumulator Draft::accumulator(int step) {
  const plan::Step& reduce = variant.loop.steps[step];
  return {elements, *reduce.op, accumulator_of(variant.loop, reduce), step};
}

int Draft::accumulator_count(int step) const {
  if (variant.loop.steps[step].folds_whole_rows) return 1;
  return variant.has_rows() ? variant.packs * variant.width : variant.width;
}

void Draft::declare_accumulators(int step) {
  const Accumulator kind = accumulator(step);
  const int count = accumulator_count(step);
  source.line(kind.type(), " a", step, "[", count, "];");
  source.line("UNROLL for (int i = 0; i < ", count, "; ++i) a", step, "[i] = ", kind.identity(),
              ";");
}

void Draft::join_lanes(int step, int count) {
  if (!variant.has_lanes) return;
  const std::string step_and_span =
      variant.form == Form::down ? concat("inner_threads, ", variant.threads) : "1, inner_threads";
  source.line(accumulator(step).join_function(traits, count, variant.threads), "(a", step,
              ", scratch, ", step_and_span, ");");
}

}  // namespace plait::gpu

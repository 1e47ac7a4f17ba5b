#include "array/functions/interpolation.h"

#include <bit>

#include "array/elementwise.h"
#include "array/functions/searching.h"
#include "array/indexing/selection.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "array/views.h"
#include "backend/cpu/interpolation.h"
#include "base/error.h"

namespace plait {
namespace {

constexpr double search_steps_per_microsecond = 1000;

/// For each point, the knots on either side of it and how far it lies between them.
class Intervals {
 public:
  Intervals(const Array& points, const Array& knots)
      : last_(knots.shape().back() - 1),
        upper_(apply<"minimum">(
            {apply<"maximum">({search_lines(knots, points, Side::right), Number(1)}), last_})),
        lower_(apply<"maximum">({apply<"subtract">({upper_, Number(1)}), Number(0)})),
        start_(at_lower(knots)),
        stop_(at_upper(knots)),
        is_inside_(apply<"equal">({apply<"clip">({points, start_, stop_}), points})),
        width_(apply<"subtract">({stop_, start_})),
        fraction_(apply<"where">({apply<"greater_equal">({points, stop_}), Number(1.0),
                                  per_width(apply<"subtract">({points, start_}))})) {}

  Array slopes(const Array& values) const {
    return per_width(apply<"subtract">({at_upper(values), at_lower(values)}));
  }

  /// Interpolates what is given at each knot.
  Array blend(const Array& values) const {
    const Array rest = apply<"subtract">({Number(1.0), fraction_});
    return apply<"add">(
        {apply<"chain">({at_lower(values), rest}), apply<"chain">({at_upper(values), fraction_})});
  }

 private:
  Array at_lower(const Array& table) const { return gather(table, lower_, table.ndim() - 1); }
  Array at_upper(const Array& table) const { return gather(table, upper_, table.ndim() - 1); }

  /// Zero where the line is level: beyond the knots, and between two that coincide.
  Array per_width(const Array& amount) const {
    const Array is_sloped = apply<"logical_and">({is_inside_, width_});
    return apply<"where">({is_sloped, apply<"divide">({amount, width_}), Number(0.0)});
  }

  Number last_;
  Array upper_;
  Array lower_;
  Array start_;
  Array stop_;
  Array is_inside_;
  Array width_;
  Array fraction_;
};

class Interpolation final : public Routine {
 public:
  Interpolation() : Routine("interp", 3) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask /*axes*/) const override {
    cpu::interpolate(result, inputs[0], inputs[1], inputs[2]);
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    const auto steps = std::bit_width(static_cast<uint64_t>(inputs[1].layout.shape.back()));
    return static_cast<double>(result.layout.size()) * steps / search_steps_per_microsecond;
  }

  /// To move the knots one way is to move the points the other.
  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const Intervals intervals(call.inputs[0], call.inputs[1]);
    Change shift = tangents[0];
    if (tangents[1]) {
      const Array moved = intervals.blend(*tangents[1]);
      shift = shift ? apply<"subtract">({*shift, moved}) : apply<"negative">({moved});
    }
    const Change lift = tangents[2] ? Change(intervals.blend(*tangents[2])) : std::nullopt;
    if (!shift) return lift;
    const Array slide = apply<"chain">({*shift, intervals.slopes(call.inputs[2])});
    return lift ? apply<"add">({slide, *lift}) : slide;
  }
};

const Interpolation interpolation;

Array as_doubles(const Array& array) {
  if (array.dtype() == DType::float64) return array;
  return astype(array, DType::float64, Order::c, Casting::safe);
}

}  // namespace

Array interpolate(const Array& points, const Array& knots, const Array& values) {
  const bool lacks_knots = knots.size() == 0 && points.size() > 0;
  if (knots.ndim() != 1 || knots.shape() != values.shape() || lacks_knots) {
    throw ValueError(
        "interp: xp and fp must be vectors of one length, and not empty; found shapes ",
        knots.shape(), " and ", values.shape());
  }
  const Array flat = reshape(as_doubles(points), {points.size()});
  Array heights = reshape(primitive(interpolation, {flat, as_doubles(knots), as_doubles(values)},
                                    DType::float64, c_layout(flat.shape(), sizeof(double))),
                          points.shape());
  heights.set_scalar(heights.ndim() == 0);
  return heights;
}

}  // namespace plait

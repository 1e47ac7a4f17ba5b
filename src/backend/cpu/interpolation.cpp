#include "backend/cpu/interpolation.h"

#include <cmath>

#include "backend/cpu/lines.h"

namespace plait::cpu {
namespace {

class Polyline {
 public:
  Polyline(Cursor knots, Cursor values, int64_t count)
      : knots_(knots), values_(values), last_(count - 1) {}

  double at(double x) {
    if (!holds(x)) {
      if (last_ == 0 || x < knot(0)) return value(0);
      if (x >= knot(last_)) return value(last_);
      if (std::isnan(x)) return x;
      enter(interval_of(x));
    }
    const double y = slope_ * (x - start_) + height_;
    return std::isnan(y) ? with_infinities(x) : y;
  }

 private:
  double knot(int64_t index) const { return load_element<double>(knots_.at(index)); }
  double value(int64_t index) const { return load_element<double>(values_.at(index)); }

  /// Points in order mostly stay in one interval. For those in none, one test is well predicted
  /// where two would not be.
  bool holds(double x) const { return int{start_ <= x} + int{x < stop_} == 2; }

  /// It is in range even if the knots don't rise.
  int64_t interval_of(double x) const {
    const int64_t next = interval_ + 1;
    if (next < last_ && int{stop_ <= x} + int{x < knot(next + 1)} == 2) return next;
    int64_t first = 0;
    for (int64_t count = last_; count > 1; count -= count / 2) {
      const int64_t middle = first + count / 2;
      first = knot(middle) <= x ? middle : first;
    }
    return first;
  }

  void enter(int64_t interval) {
    interval_ = interval;
    start_ = knot(interval);
    stop_ = knot(interval + 1);
    height_ = value(interval);
    slope_ = (value(interval + 1) - height_) / (stop_ - start_);
  }

  /// An infinity at one end of the interval may not spoil the line that is drawn from the other.
  double with_infinities(double x) const {
    const double far_height = value(interval_ + 1);
    if (x == start_) return height_;
    const double y = slope_ * (x - stop_) + far_height;
    return std::isnan(y) && height_ == far_height ? height_ : y;
  }

  Cursor knots_;
  Cursor values_;
  int64_t last_;
  int64_t interval_ = -1;
  double start_ = NAN;
  double stop_ = NAN;
  double height_ = 0;
  double slope_ = 0;
};

}  // namespace

void interpolate(Elements result, Elements points, Elements knots, Elements values) {
  for_each_run_of_lines(result.layout.shape, [&](int64_t first_line, int64_t lines, int workers) {
    for (int64_t line = first_line; line < first_line + lines; ++line) {
      for_each_piece(result.layout.shape.back(), workers, [&](int64_t first, int64_t count) {
        Polyline polyline(line_of(knots, line), line_of(values, line), knots.layout.shape.back());
        const Cursor from = line_of(points, line);
        const Cursor to = line_of(result, line);
        for (int64_t i = first; i < first + count; ++i) {
          store_element(to.at(i), polyline.at(load_element<double>(from.at(i))));
        }
      });
    }
  });
}

}  // namespace plait::cpu

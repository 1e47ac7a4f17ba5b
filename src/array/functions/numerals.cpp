#include "array/functions/numerals.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace plait {
namespace {

// NumPy's defaults.
constexpr int most_decimals = 8;
constexpr double least_positional = 1e-4;
constexpr double widest_positional_ratio = 1e3;

using Notation = std::chars_format;

template <class... Arguments>
std::string written(Arguments... arguments) {
  std::array<char, 64> text;  // Nothing of more than 16 digits is written in full.
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

/// The number of fewest digits that rounds to the same float16.
double shortest_half(double value) {
  for (int decimals = 0;; ++decimals) {
    const std::string text = written(value, Notation::scientific, decimals);
    double rounded = 0;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    if (static_cast<double>(Float16(rounded)) == value) return rounded;
  }
}

std::string shortest(double value, DType dtype, Notation notation) {
  if (dtype == DType::float32) return written(static_cast<float>(value), notation);
  return written(dtype == DType::float16 ? shortest_half(value) : value, notation);
}

/// From here up, a type's numbers are shown with an exponent.
double positional_limit(DType dtype, double for_float64) {
  return dtype == DType::float16 ? 1e3 : dtype == DType::float32 ? 1e6 : for_float64;
}

double rounded_to(DType dtype, double value) {
  if (dtype == DType::float16) return static_cast<double>(Float16(value));
  return dtype == DType::float32 ? static_cast<float>(value) : value;
}

std::string with_sign(const std::string& text, Plus plus) {
  return plus == Plus::shown && text[0] != '-' ? "+" + text : text;
}

std::string not_finite(double value) {
  return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
}

/// What lies before the point, after it, and after the "e". One that isn't finite is all `whole`.
struct Parts {
  Parts(const std::string& text, Plus plus) {
    const size_t end = std::min(text.find('e'), text.size());
    const size_t point = std::min(text.find('.'), end);
    whole = with_sign(text.substr(0, point), plus);
    if (point < end) decimals = text.substr(point + 1, end - point - 1);
    if (end < text.size()) exponent = text.substr(end + 1);
    decimals.erase(decimals.find_last_not_of('0') + 1);
  }

  std::string whole, decimals, exponent;
};

Parts parts_of(double value, DType dtype, Notation notation, Plus plus) {
  if (!std::isfinite(value)) return {not_finite(value), plus};
  const Parts parts(shortest(value, dtype, notation), plus);
  if (parts.decimals.size() <= most_decimals) return parts;
  return {written(value, notation, most_decimals), plus};
}

Notation notation_for(std::span<const double> values, DType dtype) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::fabs(value));
    most = std::max(most, std::fabs(value));
  }
  const bool fits = most < positional_limit(dtype, 1e8) &&
                    least >= rounded_to(dtype, least_positional) &&
                    rounded_to(dtype, most / least) <= widest_positional_ratio;
  return fits ? Notation::fixed : Notation::scientific;
}

struct Widths {
  void include(const Parts& parts) {
    whole = std::max(whole, parts.whole.size());
    decimals = std::max(decimals, parts.decimals.size());
    exponent = std::max(exponent, parts.exponent.size());
  }
  size_t after_whole() const { return 1 + decimals + (exponent > 0 ? 1 + exponent : 0); }

  size_t whole = 0, decimals = 0, exponent = 0;
};

std::string finite_numeral(double value, Parts parts, const Widths& widths) {
  if (parts.exponent.empty()) {
    parts.decimals.resize(widths.decimals, ' ');
    return parts.whole + "." + parts.decimals;
  }
  // A significand is lengthened by its true digits.
  if (parts.decimals.size() < widths.decimals) {
    const Plus plus = parts.whole[0] == '+' ? Plus::shown : Plus::omitted;
    parts = {written(value, Notation::scientific, static_cast<int>(widths.decimals)), plus};
  }
  parts.decimals.resize(widths.decimals, '0');
  parts.exponent.insert(1, widths.exponent - std::min(widths.exponent, parts.exponent.size()), '0');
  return parts.whole + "." + parts.decimals + "e" + parts.exponent;
}

}  // namespace

std::string numeral(double value, DType dtype, Plus plus) {
  if (!std::isfinite(value)) return with_sign(not_finite(value), plus);
  const double size = std::fabs(value);
  const bool fits = size == 0 || (size >= least_positional && size < positional_limit(dtype, 1e16));
  return with_sign(shortest(value, dtype, fits ? Notation::fixed : Notation::scientific), plus);
}

std::vector<std::string> aligned_numerals(std::span<const double> values, DType dtype, Plus plus) {
  const Notation notation = notation_for(values, dtype);
  std::vector<Parts> parts;
  Widths widths;
  size_t width = 0;
  for (const double value : values) {
    parts.push_back(parts_of(value, dtype, notation, plus));
    if (!std::isfinite(value)) {
      width = std::max(width, parts.back().whole.size());
      continue;
    }
    widths.include(parts.back());
    width = std::max(width, widths.whole + widths.after_whole());
  }
  std::vector<std::string> texts;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string text =
        std::isfinite(values[i]) ? finite_numeral(values[i], parts[i], widths) : parts[i].whole;
    texts.push_back(std::string(width - std::min(width, text.size()), ' ') + text);
  }
  return texts;
}

}  // namespace plait

#include "array/nn/real.h"

#include "array/elementwise.h"
#include "array/tracing/tracing.h"

namespace plait::nn {

std::optional<double> Real::known() const {
  const Array* const array = std::get_if<Array>(&value_);
  if (array == nullptr) return std::get<Number>(value_).real();
  if (array->size() != 1 || is_abstract(*array)) return std::nullopt;
  return concrete_number(*array, "a layer", Reading::decision).real();
}

Real Real::complement() const {
  const Array* const array = std::get_if<Array>(&value_);
  if (array == nullptr) return 1 - std::get<Number>(value_).real();
  Array result = 1 - *this;
  result.set_weak(array->is_weak());
  return result;
}

Array operator+(const Real& a, const Real& b) { return apply<"add">({a, b}); }
Array operator-(const Real& a, const Real& b) { return apply<"subtract">({a, b}); }
Array operator*(const Real& a, const Real& b) { return apply<"multiply">({a, b}); }
Array operator/(const Real& a, const Real& b) { return apply<"divide">({a, b}); }
Array operator<(const Real& a, const Real& b) { return apply<"less">({a, b}); }
Array operator<=(const Real& a, const Real& b) { return apply<"less_equal">({a, b}); }
Array equal(const Real& a, const Real& b) { return apply<"equal">({a, b}); }

Array where(const Array& condition, const Real& if_true, const Real& if_false) {
  return apply<"where">({condition, if_true, if_false});
}

}  // namespace plait::nn

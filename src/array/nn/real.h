/// The notation in which layers are written: arithmetic on arrays and numbers alike.
#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "array/number.h"

namespace plait::nn {

/// A number or an array. Under `jit`, even an argument such as `eps` may be an array.
class Real {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Real(int number) : value_(Number(number)) {}
  Real(int64_t number) : value_(Number(number)) {}
  Real(double number) : value_(Number(number)) {}
  Real(Array array) : value_(std::move(array)) {}
  Real(std::variant<Array, Number> value) : value_(std::move(value)) {}

  operator Operand() const {
    return std::visit([](const auto& held) { return Operand(held); }, value_);
  }
  // NOLINTEND(google-explicit-constructor)

  /// Nothing if it has several elements, or if `vmap` or `jit` lets it vary.
  std::optional<double> known() const;

  /// `1 - *this`. A Python float stays one, and so doesn't widen the arrays that it meets.
  Real complement() const;

 private:
  std::variant<Array, Number> value_;
};

Array operator+(const Real& a, const Real& b);
Array operator-(const Real& a, const Real& b);
Array operator*(const Real& a, const Real& b);
Array operator/(const Real& a, const Real& b);
Array operator<(const Real& a, const Real& b);
Array operator<=(const Real& a, const Real& b);
Array equal(const Real& a, const Real& b);
Array where(const Array& condition, const Real& if_true, const Real& if_false);

}  // namespace plait::nn

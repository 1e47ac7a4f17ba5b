/// Formulas written as C++ expressions, in which operations state their partial derivatives.
#pragma once

#include <array>
#include <complex>
#include <initializer_list>
#include <memory>
#include <string_view>

namespace plait {
struct Formula;
}

namespace plait::ops {

/// A part of a formula. Numbers are weakly typed, so a call on nothing but numbers would widen a
/// float32 derivative: give each call an operand that comes from an input or the result.
class Term {
 public:
  Term(double number);  // NOLINT(google-explicit-constructor)
  explicit Term(std::complex<double> number);
  explicit Term(Formula formula);

  const std::shared_ptr<const Formula>& formula() const { return formula_; }

 private:
  std::shared_ptr<const Formula> formula_;
};

/// One for each input.
template <int input_count>
using Partials = std::array<Term, input_count>;

/// Applies the element-wise operation of this name.
Term call(std::string_view name, std::initializer_list<Term> operands);

template <class... Operands>
Term call(std::string_view name, const Operands&... operands) {
  return call(name, {Term(operands)...});
}

Term operator-(const Term& x);
Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
Term operator/(const Term& a, const Term& b);

/// `x`, with one in place of zero. Dividing by it makes 0 / 0 come out as zero.
Term one_if_zero(const Term& x);

}  // namespace plait::ops

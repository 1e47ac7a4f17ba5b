#include "ops/term.h"

#include <utility>

#include "base/error.h"
#include "ops/derivative.h"

namespace plait::ops {

Term::Term(double number) : Term(std::complex<double>(number)) {}

Term::Term(std::complex<double> number)
    : Term(Formula{.kind = Formula::Kind::constant, .constant = number}) {}

Term::Term(Formula formula) : formula_(std::make_shared<const Formula>(std::move(formula))) {}

Term call(std::string_view name, std::initializer_list<Term> operands) {
  const Op& op = op_named(name);
  PLAIT_INVARIANT(op.family == Family::elementwise && op.arity == std::ssize(operands));
  Formula formula{.kind = Formula::Kind::call, .op = &op};
  for (const Term& operand : operands) formula.operands.push_back(operand.formula());
  return Term(std::move(formula));
}

Term operator-(const Term& x) { return call("negative", x); }
Term operator+(const Term& a, const Term& b) { return call("add", a, b); }
Term operator-(const Term& a, const Term& b) { return call("subtract", a, b); }
Term operator*(const Term& a, const Term& b) { return call("multiply", a, b); }
Term operator/(const Term& a, const Term& b) { return call("divide", a, b); }

Term one_if_zero(const Term& x) { return call("where", call("equal", x, 0), 1, x); }

}  // namespace plait::ops

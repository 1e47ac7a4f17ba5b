#include "ops/derivative.h"

#include <optional>
#include <utility>

#include "ops/elementwise/all.h"

namespace plait {
namespace {

using ops::Partials;
using ops::Term;

unsigned values_read(const Formula& formula) {
  if (formula.kind == Formula::Kind::input) return 1U << formula.input;
  if (formula.kind == Formula::Kind::result) return 1U << max_arity;
  unsigned reads = 0;
  for (const auto& operand : formula.operands) reads |= values_read(*operand);
  return reads;
}

/// Calls a definition's `partials` on terms that stand for its inputs and its result.
template <class Definition, class Function>
Derivative derive(Function function) {
  const auto partials = [&]<int... input>(std::integer_sequence<int, input...>) {
    return function(Term(Formula{.kind = Formula::Kind::input, .input = input})...,
                    Term(Formula{.kind = Formula::Kind::result}));
  }(std::make_integer_sequence<int, Definition::arity>());

  Derivative derivative{.partials = {}, .conjugates = Definition::conjugates};
  for (int input = 0; input < Definition::arity; ++input) {
    derivative.partials[input] = partials[input].formula();
    derivative.reads[input] = values_read(*derivative.partials[input]);
  }
  return derivative;
}

/// A cast has a kernel for each pair of types, so it is not among the definitions.
struct Astype : ops::Elementwise<1> {
  static constexpr OpInfo info{.name = "astype"};

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {1}; }
};

struct Rules {
  std::optional<Derivative> general;
  std::optional<Derivative> for_complex;
};

template <class Definition>
Rules rules_of() {
  Rules rules;
  if constexpr (requires { &Definition::partials; }) {
    rules.general = derive<Definition>(Definition::partials);
    rules.general->holds_for_complex = Definition::holds_for_complex;
  }
  if constexpr (requires { &Definition::complex_partials; }) {
    rules.general->holds_for_complex = false;
    rules.for_complex = derive<Definition>(Definition::complex_partials);
  }
  return rules;
}

std::vector<Rules> make_table() {
  std::vector<Rules> table(all_ops().size());
  const auto enter = [&]<class Definition>(Definition) {
    table[op_named(Definition::info.name).index] = rules_of<Definition>();
  };
  ops::for_each_definition(enter);
  enter(Astype());
  return table;
}

}  // namespace

const Derivative* derivative_of(const Op& op, bool complex_inputs) {
  static const std::vector<Rules> table = make_table();
  if (!op.is_listed()) return nullptr;
  const Rules& rules = table[op.index];
  if (complex_inputs && rules.for_complex) return &*rules.for_complex;
  return rules.general ? &*rules.general : nullptr;
}

}  // namespace plait

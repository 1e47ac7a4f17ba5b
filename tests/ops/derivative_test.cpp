#include "ops/derivative.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace plait {
namespace {

constexpr unsigned result_bit = 1U << max_arity;

bool may_give_inexact(const Op& op) {
  return std::ranges::any_of(op.kernel_types,
                             [](const auto& types) { return types && is_inexact(types->result); });
}

TEST(Derivative, EveryElementwiseOperationWithAnInexactResultHasAPartialPerInput) {
  for (const Op& op : all_ops()) {
    if (op.family != Family::elementwise || !may_give_inexact(op)) continue;
    const Derivative* derivative = derivative_of(op);
    ASSERT_NE(derivative, nullptr) << op.name;
    for (int input = 0; input < max_arity; ++input) {
      EXPECT_EQ(derivative->partials[input] != nullptr, input < op.arity) << op.name;
    }
  }
}

TEST(Derivative, OtherOperationsHaveNone) {
  EXPECT_EQ(derivative_of(op<"less">()), nullptr);
  EXPECT_EQ(derivative_of(op<"sum">()), nullptr);
}

TEST(Derivative, ReadsNameOnlyTheValuesThatAPartialUses) {
  using Reads = std::array<unsigned, max_arity>;
  EXPECT_EQ(derivative_of(op<"add">())->reads, (Reads{0, 0, 0}));
  EXPECT_EQ(derivative_of(op<"exp">())->reads, (Reads{result_bit, 0, 0}));
  EXPECT_EQ(derivative_of(op<"divide">())->reads, (Reads{0b10, 0b10 | result_bit, 0}));
  EXPECT_EQ(derivative_of(op<"where">())->reads, (Reads{0, 0b1, 0b1}));
}

TEST(Derivative, ComplexInputsGetFormulasOfTheirOwnWhereTheRealOnesFail) {
  EXPECT_FALSE(derivative_of(op<"absolute">())->holds_for_complex);
  EXPECT_TRUE(derivative_of(op<"absolute">(), true)->holds_for_complex);
  EXPECT_FALSE(derivative_of(op<"sign">(), true)->holds_for_complex);
  EXPECT_EQ(derivative_of(op<"sin">(), true), derivative_of(op<"sin">()));
}

}  // namespace
}  // namespace plait

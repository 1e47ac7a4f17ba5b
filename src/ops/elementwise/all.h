/// Every family of element-wise operations.
#pragma once

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/bitwise.h"
#include "ops/elementwise/calculus.h"
#include "ops/elementwise/comparison.h"
#include "ops/elementwise/division.h"
#include "ops/elementwise/exponential.h"
#include "ops/elementwise/hyperbolic.h"
#include "ops/elementwise/integers.h"
#include "ops/elementwise/parts.h"
#include "ops/elementwise/power.h"
#include "ops/elementwise/random.h"
#include "ops/elementwise/representation.h"
#include "ops/elementwise/rounding.h"
#include "ops/elementwise/selection.h"
#include "ops/elementwise/special.h"
#include "ops/elementwise/trigonometric.h"

namespace plait::ops {

using Families = List<ArithmeticOps, BitwiseOps, CalculusOps, ComparisonOps, DivisionOps,
                      ExponentialOps, HyperbolicOps, IntegerOps, PartOps, PowerOps, RandomOps,
                      RepresentationOps, RoundingOps, SelectionOps, SpecialOps, TrigonometricOps>;

/// Calls `function(Definition())` for each element-wise operation.
template <class Function>
void for_each_definition(Function function) {
  for_each(Families(), [&](auto family) { for_each(family, function); });
}

}  // namespace plait::ops

#include "backend/cpu/steps/elementwise.h"
#include "backend/cpu/steps/vector_steps.h"
#include "ops/elementwise/bitwise.h"
#include "ops/elementwise/calculus.h"
#include "ops/elementwise/comparison.h"
#include "ops/elementwise/selection.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_logic(StepTable& table) {
  add_family(table, ops::BitwiseOps());
  add_family(table, ops::CalculusOps());
  add_family(table, ops::ComparisonOps());
  add_family(table, ops::SelectionOps());
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

#include "backend/cpu/steps/elementwise.h"
#include "backend/cpu/steps/vector_steps.h"
#include "ops/elementwise/exponential.h"
#include "ops/elementwise/hyperbolic.h"
#include "ops/elementwise/power.h"
#include "ops/elementwise/trigonometric.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_functions(StepTable& table) {
  add_family(table, ops::ExponentialOps());
  add_family(table, ops::HyperbolicOps());
  add_family(table, ops::PowerOps());
  add_family(table, ops::TrigonometricOps());
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

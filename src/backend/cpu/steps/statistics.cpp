#include "backend/cpu/steps/elementwise.h"
#include "backend/cpu/steps/vector_steps.h"
#include "ops/elementwise/random.h"
#include "ops/elementwise/special.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_statistics(StepTable& table) {
  add_family(table, ops::RandomOps());
  add_family(table, ops::SpecialOps());
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

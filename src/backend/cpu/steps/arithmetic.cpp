#include "ops/elementwise/arithmetic.h"
#include "backend/cpu/steps/elementwise.h"
#include "backend/cpu/steps/vector_steps.h"
#include "ops/elementwise/division.h"
#include "ops/elementwise/integers.h"
#include "ops/elementwise/parts.h"
#include "ops/elementwise/representation.h"
#include "ops/elementwise/rounding.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_arithmetic(StepTable& table) {
  add_family(table, ops::ArithmeticOps());
  add_family(table, ops::DivisionOps());
  add_family(table, ops::IntegerOps());
  add_family(table, ops::PartOps());
  add_family(table, ops::RepresentationOps());
  add_family(table, ops::RoundingOps());
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

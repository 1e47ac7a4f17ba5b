#include "backend/cpu/steps/vector_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_vector_steps(StepTable& table) {
  add_arithmetic(table);
  add_logic(table);
  add_functions(table);
  add_statistics(table);
  add_casts(table);
  add_copies(table);
  add_reducers(table);
  add_arg_reducers(table);
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

/// The steps that are built for each instruction set. Each function has a source file of its own,
/// so that they compile in parallel.
#pragma once

#include "backend/cpu/steps/table.h"
#include "ops/simd/lanes.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

void add_arithmetic(StepTable& table);
void add_logic(StepTable& table);
void add_functions(StepTable& table);
void add_statistics(StepTable& table);
void add_casts(StepTable& table);
void add_copies(StepTable& table);
void add_reducers(StepTable& table);
void add_arg_reducers(StepTable& table);

}  // namespace PLAIT_ISA
}  // namespace plait::cpu

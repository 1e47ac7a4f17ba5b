#include "backend/cpu/kernels.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "backend/cpu/custom_op.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "backend/cpu/steps/table.h"
#include "base/error.h"

namespace plait::cpu {
namespace {

struct InstructionSet {
  std::string_view name;
  bool (*is_available)();
  void (*add_steps)(StepTable& table);
  OpaqueSteps (*gather_opaque_steps)();
};

#if defined(__x86_64__)

/// Every processor with these two has F16C too, which Clang 14 can't ask about.
bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

#endif

constexpr std::array instruction_sets{
    InstructionSet{"baseline", [] { return true; }, baseline::add_vector_steps,
                   baseline::gather_opaque_steps},
#if defined(__x86_64__)
    InstructionSet{"avx2", has_avx2, avx2::add_vector_steps, avx2::gather_opaque_steps},
    InstructionSet{"avx512", has_avx512, avx512::add_vector_steps, avx512::gather_opaque_steps},
#endif
};

struct Choice {
  std::string_view name;
  StepTable table;
  OpaqueSteps opaque;
};

Choice* build(const InstructionSet& set) {
  auto* choice = new Choice{set.name, {}, set.gather_opaque_steps()};
  StepTable& table = choice->table;
  portable::add_scalar_ops(table);
  portable::add_scalar_casts(table);
  portable::add_complex_reducers(table);
  set.add_steps(table);
  for (const Op& op : all_ops()) {
    if (op.on_bools.empty()) continue;
    table.elementwise(op, DType::boolean) =
        table.elementwise(op_named(op.on_bools), DType::boolean);
  }
  return choice;
}

/// Built at first use and never freed: plans hold references into it, and threads may outlive
/// static objects.
Choice* choice_of(const InstructionSet& set) {
  static std::array<std::once_flag, instruction_sets.size()> built;
  static std::array<Choice*, instruction_sets.size()> choices;
  const size_t index = &set - instruction_sets.data();
  std::call_once(built[index], [&] { choices[index] = build(set); });
  return choices[index];
}

const InstructionSet& best_instruction_set() {
  const char* variable = std::getenv("PLAIT_ISA");
  const std::string_view cap = variable == nullptr ? "" : variable;
  if (!cap.empty() && cap != "baseline" && cap != "avx2" && cap != "avx512") {
    throw ValueError("PLAIT_ISA must be baseline, avx2 or avx512, not '", cap, "'");
  }
  const InstructionSet* best = instruction_sets.data();
  for (const InstructionSet& set : instruction_sets) {
    if (set.is_available()) best = &set;
    if (set.name == cap) break;
  }
  return *best;
}

constinit std::atomic<Choice*> chosen = nullptr;

[[gnu::cold, gnu::noinline]] Choice& choose(const InstructionSet& set) {
  Choice* choice = choice_of(set);
  chosen.store(choice, std::memory_order_release);
  return *choice;
}

Choice& current() {
  Choice* choice = chosen.load(std::memory_order_acquire);
  return choice != nullptr ? *choice : choose(best_instruction_set());
}

Kernel existing(Kernel kernel) {
  PLAIT_INVARIANT(kernel != nullptr);
  return kernel;
}

}  // namespace

Kernel elementwise_kernel(const Op& op, DType dtype) {
  if (const CustomOp* custom = CustomOp::of(op)) return custom->kernel;
  return existing(current().table.elementwise(op, dtype));
}

Kernel cast_kernel(DType from, DType to) { return existing(current().table.cast(from, to)); }

Kernel copy_kernel(DType dtype) { return current().table.copy(dtype); }

Kernel position_kernel() { return current().table.position(); }

const Reducer& reducer(const Op& op, DType dtype) {
  if (const CustomOp* custom = CustomOp::of(op)) return custom->reducer;
  const Reducer& found = current().table.reducer(op, dtype);
  PLAIT_INVARIANT(found.across != nullptr);
  return found;
}

const OpaqueSteps& opaque_steps() { return current().opaque; }

std::string_view instruction_set() { return current().name; }

std::vector<std::string_view> available_instruction_sets() {
  std::vector<std::string_view> names;
  for (const InstructionSet& set : instruction_sets) {
    if (set.is_available()) names.push_back(set.name);
  }
  return names;
}

void use_instruction_set(std::string_view name) {
  const auto* found = std::ranges::find(instruction_sets, name, &InstructionSet::name);
  if (found == instruction_sets.end() || !found->is_available()) {
    throw ValueError("instruction set '", name, "' is not available on this machine");
  }
  choose(*found);
}

}  // namespace plait::cpu

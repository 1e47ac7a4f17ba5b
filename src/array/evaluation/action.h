/// One piece of planned work, apart from the memory that it runs on.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/evaluation/profile.h"
#include "plan/loop.h"

namespace plait {

/// A loop, unless it has an opaque `op`.
struct Action {
  std::vector<int> buffers;  ///< Their numbers in a rehearsal.
  plan::Loop loop = {};
  Dims shape = {};  ///< As a profile shows it.

  struct Operand {
    Layout layout;
    DType dtype;
  };
  const Op* op = nullptr;
  AxisMask axes = 0;
  std::vector<Operand> operands = {};  ///< The result, and then the inputs.
};

double estimate_microseconds(const Action& action);

/// Runs an opaque action, given an address for each operand. It needs no lock.
void run_opaque(const Action& action, std::span<std::byte* const> addresses);

KernelRecord record_of(const Action& action, double start, std::string line, std::string_view note);

}  // namespace plait

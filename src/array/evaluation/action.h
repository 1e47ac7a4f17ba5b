/// One piece of planned work, apart from the memory that it runs on.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/evaluation/profile.h"
#include "backend/accelerator.h"
#include "backend/cpu/loops/executor.h"
#include "graph/node.h"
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

  /// The accelerator that does the work, if one does. For a transfer, it is either end.
  Device* device = nullptr;
};

/// Where a computed node's memory starts, or a buffer's.
Address address_of(const Node& node);
Address address_of(Buffer& buffer);

/// How long the host will be busy with it. Queuing work on an accelerator counts as no time.
/// The addresses, if they are known, tell whether the work is in place.
double estimate_microseconds(const Action& action, std::span<const Address> addresses = {});

/// Runs an action on the host, or queues it on its accelerator, given an address for each buffer.
/// Only the second needs the engine lock. The loop may come ready to run, as `executable`.
void run(const Action& action, std::span<const Address> addresses,
         const cpu::Executable* executable = nullptr);

KernelRecord record_of(const Action& action, double start, std::string line, std::string_view note);

}  // namespace plait
